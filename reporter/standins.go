package reporter

import (
	"context"
	"sync"

	"hudidoctor/internal/inside"
	"hudidoctor/internal/privacy/standin"
)

// StandIns serves the names command, and is not meant for outside programs. It returns a table's names by stand-in.
func StandIns(ctx context.Context, _ inside.Only, o Options) (standin.Map, error) {
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return standin.All(ctx, r.places())
}

func (r *run) places() standin.Places {
	o := r.origin
	saving := r.settings.Save && o.Folder != nil && (o.Out == nil || *o.Out == *o.Folder)
	return standin.Places{Opener: o.Opener, Table: r.location, Folder: o.Folder, Saving: saving, Limit: r.withOvertime}
}

// keepStandIns lets the policy load the table's stand-ins when it first needs them, which may be after ctx has ended.
func (r *run) keepStandIns(ctx context.Context) {
	if r.audit != nil && r.audit.StandIns != nil {
		r.policy.Names, r.policy.Used = func() *standin.Names { return r.audit.StandIns }, func() error { return nil }
		return
	}
	ctx = context.WithoutCancel(ctx)
	r.policy.Names = sync.OnceValue(func() *standin.Names { return standin.Open(ctx, r.places()) })
	r.policy.Used = func() error { return r.policy.Names().Save(ctx, r.places()) }
}
