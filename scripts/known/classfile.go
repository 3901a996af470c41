package main

import (
	"encoding/binary"
	"strings"

	"hudidoctor/internal/privacy/known"
)

// class is what is taken from a class file, whose format is in chapter 4 of the JVM's specification.
type class struct {
	name, sourceFile string
	enums, methods   []string
	// texts has the string constants of each method in the order of its code, and that of each field by itself.
	texts [][]string
	// uses has the static fields and the methods that each method refers to, in the order of its code.
	uses [][]use
}

// reader panics at the end of its bytes, which no class in a released jar reaches.
type reader []byte

func (r *reader) take(n int) reader {
	head := (*r)[:n]
	*r = (*r)[n:]
	return head
}

func (r *reader) u2() int { return int(binary.BigEndian.Uint16(r.take(2))) }
func (r *reader) u4() int { return int(int32(binary.BigEndian.Uint32(r.take(4)))) }

// constant is an entry of the constant pool: a text, or the positions of other entries.
type constant struct {
	tag  byte
	text string
	a, b int
}

const (
	tagUTF8   = 1
	tagString = 8
	flagEnum  = 0x4000
)

type pool []constant

func readPool(r *reader) pool {
	p := make(pool, r.u2())
	for i := 1; i < len(p); i++ {
		c := &p[i]
		c.tag = r.take(1)[0]
		switch c.tag {
		case tagUTF8:
			c.text = string(r.take(r.u2()))
		case 5, 6: // a long and a double take two places
			r.take(8)
			i++
		case 7, tagString, 16, 19, 20:
			c.a = r.u2()
		case 15:
			r.take(3)
		default:
			c.a, c.b = r.u2(), r.u2()
		}
	}
	return p
}

// member returns the name and descriptor of the method that an instruction calls.
func (p pool) member(i int) (name, descriptor string) {
	both := p[p[i].b]
	return p[both.a].text, p[both.b].text
}

func (p pool) attributes(r *reader) map[string]reader {
	all := map[string]reader{}
	for range r.u2() {
		name := p[r.u2()].text
		all[name] = r.take(r.u4())
	}
	return all
}

func readClass(r reader) class {
	r.take(8)
	p := readPool(&r)
	r.take(2)
	c := class{name: strings.ReplaceAll(p[p[r.u2()].a].text, "/", ".")}
	r.take(2)
	r.take(2 * r.u2())
	for range r.u2() {
		flags, name, _ := r.u2(), p[r.u2()].text, r.u2()
		if flags&flagEnum != 0 {
			c.enums = append(c.enums, name)
		}
		if value := p.attributes(&r)["ConstantValue"]; value != nil {
			if held := p[value.u2()]; held.tag == tagString {
				c.texts = append(c.texts, []string{p[held.a].text})
			}
		}
	}
	var bodies []reader
	for range r.u2() {
		_, name, _ := r.u2(), p[r.u2()].text, r.u2()
		c.methods = append(c.methods, name)
		if code := p.attributes(&r)["Code"]; code != nil {
			code.take(4)
			bodies = append(bodies, code.take(code.u4()))
		}
	}
	attributes := p.attributes(&r)
	if file := attributes["SourceFile"]; file != nil {
		c.sourceFile = p[file.u2()].text
	}
	recipes := p.recipes(attributes["BootstrapMethods"])
	for _, code := range bodies {
		c.texts = append(c.texts, p.texts(code, recipes))
		if strings.Contains(c.name, ".hudi.") {
			c.uses = append(c.uses, p.uses(code))
		}
	}
	return c
}

// recipes returns the first argument of each bootstrap method. For a concatenation, from Java 9, that is its template.
func (p pool) recipes(r reader) (all []string) {
	if r == nil {
		return nil
	}
	for range r.u2() {
		r.take(2)
		recipe, arguments := "", r.take(2*r.u2())
		if len(arguments) > 0 {
			if first := p[arguments.u2()]; first.tag == tagString {
				recipe = p[first.a].text
			}
		}
		all = append(all, recipe)
	}
	return all
}

// The instructions that are told apart.
const (
	opLdc             = 0x12
	opLdcWide         = 0x13
	opIinc            = 0x84
	opTableSwitch     = 0xaa
	opLookupSwitch    = 0xab
	opGetStatic       = 0xb2
	opInvokeVirtual   = 0xb6
	opInvokeInterface = 0xb9
	opInvokeDynamic   = 0xba
	opWide            = 0xc4
)

func (p pool) texts(code reader, recipes []string) (texts []string) {
	appends := 0 // to a StringBuilder, since the last constant was loaded
	for size := len(code); len(code) > 0; {
		op := code.take(1)[0]
		operands := takeOperands(&code, op, size-len(code))
		switch op {
		case opLdc, opLdcWide:
			at := int(operands[0])
			if op == opLdcWide {
				at = operands.u2()
			}
			if p[at].tag == tagString {
				texts, appends = append(texts, p[p[at].a].text), 0
			}
		case opInvokeVirtual:
			if name, descriptor := p.member(operands.u2()); name == "append" {
				appends++
				if appends == 2 && len(texts) > 0 && strings.HasPrefix(descriptor, "(I)") {
					texts[len(texts)-1] += known.IntValue
				}
			}
		case opInvokeDynamic:
			at := operands.u2()
			if name, descriptor := p.member(at); name == "makeConcatWithConstants" {
				texts = append(texts, typedRecipe(recipes[p[at].a], descriptor))
			}
		}
	}
	return texts
}

// use is a reference to a static field or a method. The zero use stands for the end of an expression.
type use struct{ owner, name, descriptor string }

// endsExpression reports whether an instruction stores, drops, compares or returns a value.
func endsExpression(op byte) bool {
	return 0x36 <= op && op <= 0x58 || 0x99 <= op && op <= 0xb1 || op == 0xb3 || op == 0xb5
}

func (p pool) uses(code reader) (uses []use) {
	for size := len(code); len(code) > 0; {
		op := code.take(1)[0]
		operands := takeOperands(&code, op, size-len(code))
		if op == opGetStatic || opInvokeVirtual <= op && op <= opInvokeInterface {
			at := operands.u2()
			name, descriptor := p.member(at)
			uses = append(uses, use{strings.ReplaceAll(p[p[p[at].a].a].text, "/", "."), name, descriptor})
		} else if endsExpression(op) {
			uses = append(uses, use{})
		}
	}
	return uses
}

// typedRecipe marks the ints among the arguments of a recipe, in which \x01 stands for each.
func typedRecipe(recipe, descriptor string) string {
	parts, types := strings.Split(strings.ReplaceAll(recipe, "\x02", " "), "\x01"), descriptor[1:]
	for i := range len(parts) - 1 {
		value := known.AnyValue
		if types[0] == 'I' {
			value = known.IntValue
		}
		parts[i] += value
		types = strings.TrimLeft(types, "[")
		if types[0] == 'L' {
			types = types[strings.IndexByte(types, ';'):]
		}
		types = types[1:]
	}
	return strings.Join(parts, "")
}

// takeOperands returns what follows an instruction's first byte, which ends at the given offset.
func takeOperands(code *reader, op byte, offset int) reader {
	switch {
	case op == opTableSwitch:
		code.take(-offset&3 + 4)
		low, high := code.u4(), code.u4()
		return code.take(4 * (high - low + 1))
	case op == opLookupSwitch:
		code.take(-offset&3 + 4)
		return code.take(8 * code.u4())
	case op == opWide && (*code)[0] == opIinc:
		return code.take(5)
	case op == opWide, op == 0xc5:
		return code.take(3)
	case op == 0xb9, op == opInvokeDynamic, op == 0xc8, op == 0xc9:
		return code.take(4)
	case op == 0x11, op == opLdcWide, op == 0x14, op == opIinc, 0x99 <= op && op <= 0xa8, 0xb2 <= op && op <= 0xb8,
		op == 0xbb, op == 0xbd, op == 0xc0, op == 0xc1, op == 0xc6, op == 0xc7:
		return code.take(2)
	case op == 0x10, op == opLdc, 0x15 <= op && op <= 0x19, 0x36 <= op && op <= 0x3a, op == 0xa9, op == 0xbc:
		return code.take(1)
	}
	return nil
}
