package audit

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/privacy/policy"
	"hudidoctor/internal/privacy/scrub"
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
)

// isPlainSetting reports whether a setting takes only numbers, times and words of this program's own.
func isPlainSetting(name string) bool {
	return slices.Contains([]string{"fail.on", "skip", "as.of", "listing", "timeout"}, name) || strings.HasPrefix(name, settings.Threshold(""))
}

// properties returns what the history may know of the job.
func (p *Plan) properties() map[string]string {
	const masked = "<masked>"
	all := map[string]string{}
	maps.Copy(all, p.job.Props.Config)
	maps.Copy(all, p.job.Writer)
	for name, value := range p.given {
		all[settings.Prefix+name] = value
	}
	for key, v := range p.job.Values {
		if _, config := all[key]; !config || v.Secret { // a variable may be a part of any value
			all[key] = masked
		}
	}
	shown := p.job.SafeToShow()
	for name, value := range p.given {
		if key := settings.Prefix + name; all[key] != masked && isPlainSetting(name) {
			shown[key] = value
		}
	}
	if !p.settings.Anonymize {
		join := func(places []storage.Location) string {
			texts := make([]string, len(places))
			for i, at := range places {
				texts[i] = at.String() // which has no credentials
			}
			return strings.Join(texts, ",")
		}
		for key, value := range map[string]string{
			jobfile.KeyTables: join(p.tables), jobfile.KeyRoots: join(p.roots), jobfile.KeyExclude: strings.Join(p.job.Exclude, ","),
			jobfile.KeyDescription: p.Description(),
		} {
			if value != "" && !p.job.Values[key].Secret {
				shown[key] = value
			}
		}
	}
	maps.DeleteFunc(all, func(key, _ string) bool { return shown[key] != "" })
	names := standin.New([]byte(rand.Text()))
	rules := policy.Policy{Settings: p.settings, Names: func() *standin.Names { return names }}
	maps.Copy(shown, rules.Config(all))
	maps.Copy(shown, p.triggerProperties())
	return shown
}

// Description returns what may be shown of the job's description.
func (p *Plan) Description() string {
	if p.settings.Anonymize || p.job.Values[jobfile.KeyDescription].Secret {
		return ""
	}
	var shown strings.Builder
	_ = scrub.New().Copy(&shown, strings.NewReader(p.job.Description)) // neither side can fail
	return shown.String()
}

// triggerProperties leaves out the causes of an anonymized job, since they name tables.
func (p *Plan) triggerProperties() map[string]string {
	properties := p.serviceRun.Properties()
	maps.DeleteFunc(properties, func(key, _ string) bool { return p.settings.Anonymize && key == history.PropertyCauses })
	return properties
}
