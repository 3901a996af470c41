import sys, json, traceback, time
from pathlib import Path
from case import case
@case("x",["x"])
def zz(job):
    """x"""
    sys.path.insert(0,'/work/upgrade/scripts/upgrades')
    try:
        import job as J; J.LAKE=Path('/data/lake/second'); J.LAKE.mkdir(exist_ok=True)
        import lab as L, tables as T, follow as F
        plain=F.run_sql
        F.run_sql=lambda j,c: plain(j,c.replace('/data/lake/second/','/data/lake/').replace('/data/lake/','/data/lake/second/'))
        e=job.engine; w=Path('/tmp/upgrade-work'); lab=L.Lab(e,w,Path('/tmp/upgrade-hd2')); end=time.time()+190
        has=lambda n:(w/f'{n}.json').exists()
        def do(n,f):
            if has(n) or time.time()>end: return
            try:
                r=f()
                if r is not None: lab.note(n,r)
                print(n,r,flush=True)
            except Exception: print('FAILED',n,traceback.format_exc()[-600:],flush=True)
        for t in sorted(T.TRIALS,key=lambda t:t.name not in('compaction_left','mor_late_in_logs','cow_partial')):
            if 'custom_payload' in t.name or t.name=='default_lock': continue
            if e.version=='0.15.0':
                for to in T.RELEASES[1:]:
                    n=f'{t.name}-{to}'
                    if t.name in('compaction_left','cow_implied_ts') and not has(n+'.prepared'):
                        do(n+'.prepared',lambda:F.prepare(lab,t,to,n))
                        f=w/f'{n}.prepared.json'; f.write_text(f.read_text().replace('/data/lake/second/','/data/lake/'))
                    for r in n,n+'.followed':
                        if t.read and has(r): do(r+'.read-by-0.15.0',lambda:lab.can_read(t.table,r))
            elif has(t.table.name):
                n=f'{t.name}-1.2.0'
                do(n+'.seen',lambda:lab.as_is(t,n))
                if has(n+'.prepared') and lab.noted(n+'.prepared'): do(n+'.followed.seen',lambda:F.finish(lab,t,n))
    finally:
        sys.path.remove('/work/upgrade/scripts/upgrades')
        for m in 'lab','tables','follow': sys.modules.pop(m,None)
    raise RuntimeError('done')
