package avro

import "strings"

// FullName returns what a type's name means inside a namespace.
func FullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// Define returns the full name of a record, an enum or a fixed that is defined inside a namespace, and the namespace of
// the types that it holds.
func Define(schema map[string]any, namespace string) (fullName, inner string) {
	if own, ok := schema["namespace"].(string); ok {
		namespace = own
	}
	name, _ := schema["name"].(string)
	fullName = FullName(name, namespace)
	return fullName, fullName[:max(0, strings.LastIndexByte(fullName, '.'))]
}
