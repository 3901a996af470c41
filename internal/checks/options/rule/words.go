package rule

import (
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/privacy/safe"
)

// Text gives the setting in a sentence, as `key=value`.
func (s Setting) Text() safe.Text {
	return "`" + safe.Key(s.Key) + "=" + safe.Setting(s.Key, s.Value) + "`"
}

// Name gives its key in a sentence.
func (s Setting) Name() safe.Text { return "`" + safe.Key(s.Key) + "`" }

// Name gives an option's key in a sentence.
func (j *Job) Name(key string) safe.Text { return Setting{Key: j.Key(key)}.Name() }

// Shown gives an option in a sentence, with the value that Hudi uses, and says so if that is the default.
func (j *Job) Shown(key string) safe.Text {
	text := Setting{Key: j.Key(key), Value: j.Value(key)}.Text()
	if _, set := j.setting(key); !set {
		text += " (the default)"
	}
	return text
}

// List joins the items of a sentence, and counts those past the first few.
func List(items []safe.Text) safe.Text {
	const most = 4
	if len(items) > most {
		items = append(items[:most-1:most-1], safe.Count(len(items)-most+1)+" more")
	}
	if len(items) < 2 {
		return safe.Join(items, "")
	}
	return safe.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Texts gives settings in a sentence.
func Texts(settings []Setting) safe.Text { return List(measure.Each(settings, Setting.Text)) }

// Names gives their keys alone.
func Names(settings []Setting) safe.Text { return List(measure.Each(settings, Setting.Name)) }

// Change is the cure that sets options, each given as "key=value". A key is printed as the job spells it.
func (j *Job) Change(action safe.Text, pairs ...string) check.Steps {
	lines := measure.Each(pairs, func(pair string) safe.Text {
		key, value, _ := strings.Cut(pair, "=")
		return remedy.Pair(j.Key(key), value)
	})
	if j.Engine == Flink {
		return check.Steps{remedy.Flink(action, lines...)}
	}
	return check.Steps{j.Cure().ChangeOptions(action, lines...)}
}

// Remove is the cure that takes options out. Its sentence ends with the rest.
func Remove(settings []Setting, rest safe.Text) check.Steps {
	return check.Steps{remedy.RemoveOptions("Remove " + safe.Join(measure.Each(settings, Setting.Name), ", ") + rest)}
}

// Advise is a cure in words, which cannot destroy data.
func Advise(text safe.Text) check.Steps { return check.Steps{remedy.Advice(text)} }

// Warn adds a warning to the first step of a cure.
func Warn(cure check.Steps, warning safe.Text) check.Steps {
	cure[0].Warning = warning
	return cure
}
