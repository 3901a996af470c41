package pipeline

import (
	"context"
	"sync"

	"hudidoctor/internal/privacy/standin"
)

// StandIns returns a table's names by stand-in.
func StandIns(ctx context.Context, source Source, o Options) (standin.Map, error) {
	r, err := start(ctx, source, Manual(o))
	if err != nil {
		return nil, err
	}
	defer r.close()
	return standin.All(ctx, r.places())
}

func (r *run) places() standin.Places {
	plan := r.plan
	saving := r.settings.Save && plan.Folder != nil && (plan.Out == nil || *plan.Out == *plan.Folder)
	return standin.Places{Opener: r.opener, Table: plan.Table, Folder: plan.Folder, Saving: saving, Limit: r.withOvertime}
}

// useStandIns lets the policy load the table's stand-ins when it first needs them, which may be after ctx has ended.
func (r *run) useStandIns(ctx context.Context) {
	if r.inputs.standIns != nil {
		r.policy.Names, r.policy.SaveNames = func() *standin.Names { return r.inputs.standIns }, func() error { return nil }
		return
	}
	ctx = context.WithoutCancel(ctx)
	r.policy.Names = sync.OnceValue(func() *standin.Names { return standin.Open(ctx, r.places()) })
	r.policy.SaveNames = func() error { return r.policy.Names().Save(ctx, r.places()) }
}
