package save

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/reporter/report"
)

// pruner tidies a report folder after a report has been saved in it.
type pruner struct {
	folder storage.Destination
	latest *report.Report
	shared bool // the folder is outside the table, so it may have the reports of others

	files map[string]storage.File
}

// prune removes all but the newest reports of the latest one's trigger, and the files that have lost their JSON.
func (p *pruner) prune(ctx context.Context, s *settings.Settings) error {
	listed, err := p.folder.Store().List(ctx, "")
	if err != nil {
		return err
	}
	p.files = map[string]storage.File{}
	for _, f := range listed.Files {
		p.files[f.Name] = f
	}
	keep, err := p.limit(ctx, s)
	if err != nil || keep == 0 {
		return err
	}
	for _, name := range append(p.expired(ctx, keep), p.leftovers()...) {
		if _, stored := p.files[name]; stored {
			if err := p.folder.Delete(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// limit returns how many reports stay. More than the default is noted in the name of an empty file, so that a report
// which leaves the setting out does not remove what another was told to keep.
func (p *pruner) limit(ctx context.Context, s *settings.Settings) (int, error) {
	prefix := ".keep." + string(p.latest.Trigger) + "."
	own := prefix + strconv.Itoa(s.Keep)
	for name := range p.files {
		number, isNote := strings.CutPrefix(name, prefix)
		noted, err := strconv.Atoi(number)
		switch {
		case !isNote || err != nil || noted < 0:
		case !s.KeepGiven || name == own:
			return noted, nil
		default:
			if err := p.folder.Delete(ctx, name); err != nil {
				return 0, err
			}
		}
	}
	if s.Keep == 0 || s.Keep > settings.DefaultKeep {
		if err := p.folder.Create(ctx, own, nil); err != nil && !errors.Is(err, storage.ErrExists) {
			return 0, err
		}
	}
	return s.Keep, nil
}

// expired returns the files that older reports may have. Each JSON comes last, so that the next run can finish after a failure.
func (p *pruner) expired(ctx context.Context, keep int) (files []string) {
	var names []string
	for file := range p.files {
		if name, ok := strings.CutSuffix(file, ".json"); ok && name != p.latest.Name {
			names = append(names, name)
		}
	}
	if len(names) < keep {
		return nil
	}
	reports := make([]savedReport, len(names)+1)
	reports[len(names)] = savedReport{p.latest.Name, p.latest.Table.BasePath, p.latest.Trigger, p.latest.GeneratedAt}
	var readers errgroup.Group
	readers.SetLimit(16)
	for i, name := range names {
		readers.Go(func() (err error) {
			reports[i], err = readHead(ctx, p.folder.Store(), name)
			return err
		})
	}
	_ = readers.Wait() // an unread file is simply kept
	reports = slices.DeleteFunc(reports, func(r savedReport) bool {
		return r.trigger != p.latest.Trigger || p.shared && r.table != p.latest.Table.BasePath
	})
	slices.SortFunc(reports, func(a, b savedReport) int {
		return cmp.Or(b.generated.Compare(a.generated), strings.Compare(b.name, a.name))
	})
	for _, r := range reports[min(keep, len(reports)):] {
		for _, suffix := range append(slices.Clip(companions), ".json") {
			if r.name != p.latest.Name {
				files = append(files, r.name+suffix)
			}
		}
	}
	return files
}

// leftovers returns the pages and zips left by a run that was killed before it saved their JSON. They are known by a
// name that this program gives to the table's reports, so one that someone renamed stays. Ages are by the store's clock.
func (p *pruner) leftovers() (files []string) {
	table, _, _ := strings.Cut(p.latest.Name, "_"+p.latest.Table.HudiVersion.Value+"_")
	ours := regexp.MustCompile(`^((?:` + regexp.QuoteMeta(table) + `|[a-z]+_[a-z2-7]{12})_(?:\d|unknown)[\w.-]*_(?:true|false)(?:\.failed)?)` +
		`(?:\.html|_logs\.zip|\.zip)$`)
	now := p.files[p.latest.Name+".json"].ModTime
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		found := ours.FindStringSubmatch(name)
		if found == nil || now.Sub(p.files[name].ModTime) <= storage.Abandoned {
			continue
		}
		if _, whole := p.files[found[1]+".json"]; !whole {
			files = append(files, name)
		}
	}
	return files
}
