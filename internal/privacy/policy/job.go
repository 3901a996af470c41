package policy

// Location masks a table's location as its report does.
func (p *Policy) Location(location string) string {
	m := p.forOwner()
	text := m.location(location)
	if m.names != nil {
		_ = p.SaveNames() // without a report there is no place for the warning
	}
	return text
}

// Config masks the keys and values of a job by the rules for a writer's config. They belong to no one table, so their
// stand-ins are not kept.
func (p *Policy) Config(values map[string]string) map[string]string {
	return p.forOwner().config(values)
}
