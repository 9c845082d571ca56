# The claims of Fission's RFC-0004, and what it takes to test them. docs/evidence.md gives the format.
format: 1
title: Evidence for RFC-0004, reconciler consolidation

runs:
  # The RFC's snapshot had two Environments, as mixed does. It is made smaller here, because there are nine sides.
  ladder:
    sides: ["baseline,queue=classic", baseline, env-merged, fn-merged, one-cache, finalizer, self-heal, rfc0004, rfc0004-design]
    workload: mixed
    set: &mixed {functions: 18, operations: 36}
    trials: 6
    timed: 1
  control: {sides: [rfc0004, rfc0004, rfc0004-design], workload: mixed, set: *mixed, trials: 6}
  latency: {sides: [baseline, "baseline,workers=10", rfc0004], workload: mixed, trials: 6}
  rejected: {sides: [baseline, fn-shared], workload: mixed, set: *mixed, trials: 6}
  # Fission's own programs, each after its model. It needs them on PATH, and the top of reconbench's repository as the folder.
  real:
    sides:
      - baseline
      - examples/fission/2e45f84dd.yaml
      - rfc0004,teardown=cached
      - examples/fission/c579ec554.yaml
      - rfc0004
      - examples/fission/027f824e7.yaml
    workload: mixed
    trials: 3
    timed: 1
    optional: true
  churn_low: {sides: [baseline, rfc0004], workload: function-churn, set: {functions: 12, operations: 20}}
  churn_mid: {sides: [baseline, rfc0004], workload: function-churn, set: {functions: 12, operations: 40}}
  churn_high: {sides: [baseline, rfc0004], workload: function-churn, set: {functions: 12, operations: 80}}
  sparse: {sides: [baseline, rfc0004], workload: function-churn, set: {functions: 12, operations: 20, sparse: true}}
  # The scenario in which the real executor was measured.
  replica:
    sides:
      - &baseline-across baseline,function-namespace=fission-function,owner-refs=false
      - &rfc0004-across rfc0004,function-namespace=fission-function,owner-refs=false
    workload: function-churn
    set: {functions: 30, environments: 3, operations: 1}
  drift:
    sides:
      - baseline
      - rfc0004
      - rfc0004-design
      - fn-shared
      - *rfc0004-across
      - rfc0004,heal=owns
      - rfc0004,heal=owns,function-namespace=fission-function,owner-refs=false
      - rfc0004,heal=owns,function-namespace=fission-function,owner-refs=true
    workload: drift
  downtime:
    sides:
      - *baseline-across
      - rfc0004,teardown=cached,function-namespace=fission-function,owner-refs=false
      - *rfc0004-across
    workload: downtime
  slow: {sides: [baseline, self-heal, rfc0004, fn-shared], workload: slow-create}
  switching: {sides: [baseline, "rfc0004,teardown=cached", rfc0004, fn-shared], workload: type-switch}
  adoption:
    sides: ["baseline,adopt=true", "rfc0004,teardown=cached,adopt=true", "rfc0004,adopt=true"]
    workload: restart
    set: {functions: 9}
  # Each side takes over from the first, and gives way to it again. So the first only restarts.
  upgrade_default: {sides: [baseline, rfc0004], workload: upgrade}
  upgrade_adopting: {sides: ["baseline,adopt=true", "rfc0004,adopt=true"], workload: upgrade}
  upgrade_real: {sides: [examples/fission/2e45f84dd.yaml, examples/fission/027f824e7.yaml], workload: upgrade, optional: true}
  merge_model: {sides: [triggers-apart, triggers-merged], workload: triggers, trials: 6}
  merge_outage: {sides: [triggers-apart, triggers-merged], workload: trigger-outage}
  merge_real: {sides: [examples/fission/triggers-apart.yaml, examples/fission/triggers-merged.yaml], workload: triggers, trials: 3, optional: true}

# With adoption off, each restart destroys and rebuilds every workload, on any shape.
hunts:
  faults_shipped: {side: "rfc0004,adopt=true", workload: mixed, budget: 4m}
  faults_design: {side: "rfc0004-design,adopt=true", workload: mixed, budget: 4m}

let:
  across: "',function-namespace=fission-function,owner-refs=false'"
  functionReconciles: "'reconciles/*-function'"
  # The RFC compared two commits, and controller-runtime changed its queue between them.
  snapshot: ladder.pair('baseline,queue=classic', 'self-heal')
  upgrade: ladder.pair('baseline,queue=classic', 'baseline')
  consolidation: ladder.pair('baseline', 'self-heal')
  shipped: ladder.pair('baseline', 'rfc0004')
  outageAsShipped: downtime.pair('baseline' + across, 'rfc0004,teardown=cached' + across)
  outageAsMended: downtime.pair('baseline' + across, 'rfc0004' + across)
  headlineRows: >-
    [['goroutines/total', 'populate'], ['steady/goroutines', 'drain'], ['heap/live', 'populate'], ['heap/live', 'drain'],
     ['cpu/seconds', 'all'], ['reconciles/total', 'all'], ['api/requests', 'all'], ['api/writes', 'all'],
     ['converge/p50', 'all'], ['converge/p99', 'all']]

text:
  - >-
    The verdicts come from a model of Fission's executor, not from Fission. The model has real controller-runtime controllers, wired as
    Fission's are, and does real work on a real kube-apiserver, but it serves no invocations. The last two sections set it
    beside the real executor.
  - >-
    `rfc0004` is the shipped shape with its teardown mended, as Fission's was a day later, and `teardown=cached` is that teardown as it shipped.
    `self-heal` is `rfc0004` with one Function worker, as in the RFC's snapshot. `queue=classic` is the work queue that controller-runtime had at
    the RFC's first commit.

claims:
  - id: 1
    published: Controllers go from 9 to 6
    criterion: Exactly those counts
    measured: ${shipped.show('controllers/count', 'idle')} controllers
    check: shipped.medians('controllers/count', 'idle') == [9.0, 6.0]

  - id: 2
    case: typed specs
    published: &once Each Function event is processed once, not three times
    criterion: &once-criterion >-
      Function reconciles for each create, and for each spaced update, round to 3 before and to 1 after. A delete is not judged, because the
      finalizer and healing make several events of it
    let:
      sides: churn_low.pair('baseline', 'rfc0004')
      functions: &functions sides.before().median('operations/total', 'update')
      creates: &creates sides.medians(functionReconciles, 'populate').map(n, n / functions)
      updates: &updates sides.medians(functionReconciles, 'update').map(n, n / functions)
      deletes: &deletes sides.medians(functionReconciles, 'delete').map(n, n / sides.before().median('operations/total', 'delete'))
    measured: &once-measured >-
      Reconciles for each create ${creates[0]} → ${creates[1]}, for each update ${updates[0]} → ${updates[1]}, and for each delete
      ${deletes[0]} → ${deletes[1]}
    check: &once-check "[creates, updates].all(each, each.map(n, math.round(n)) == [3.0, 1.0])"

  - id: 2
    case: sparse specs
    published: *once
    criterion: *once-criterion
    let:
      sides: sparse.pair('baseline', 'rfc0004')
      functions: *functions
      creates: *creates
      updates: *updates
      deletes: *deletes
    measured: *once-measured
    check: *once-check

  - id: 3
    published: The redundant work grows linearly with churn
    criterion: >-
      Redundant work is the Function reconciles that `rfc0004` saves. Its two slopes between three amounts of churn are positive and within 25%
      of each other. A slope that is not positive, or twice the other, refutes it
    let:
      points: "[churn_low, churn_mid, churn_high].map(r, r.pair('baseline', 'rfc0004'))"
      events: points.map(p, p.before().median('operations/total', 'churn'))
      saved: points.map(p, -p.change(functionReconciles, 'churn'))
      slopes: "[0, 1].map(i, (saved[i + 1] - saved[i]) / (events[i + 1] - events[i]))"
    measured: ${saved} redundant reconciles for ${events} events, so slopes of ${slopes}
    check: math.least(slopes) > 0 && math.greatest(slopes) <= 1.25 * math.least(slopes)
    refute: math.least(slopes) <= 0 || math.greatest(slopes) >= 2.0 * math.least(slopes)

  - id: 4
    published: Controller machinery goroutines go 27 → 18 and workers 9 → 6, with one Function worker
    criterion: &exact Exactly those counts between the RFC's two commits. It is confounded if the change of queue alone moves any of them
    measured: Machinery ${snapshot.show('rfc/machinery', 'populate')}, workers ${snapshot.show('rfc/workers', 'populate')}
    check: >-
      ['rfc/machinery', 'rfc/workers'].map(m, snapshot.medians(m, 'populate')) == [[27.0, 18.0], [9.0, 6.0]]
    confounded: "['rfc/machinery', 'rfc/workers'].exists(m, upgrade.change(m, 'populate') != 0.0)"

  - id: 5
    published: Workqueue goroutines go 34 → 7
    criterion: *exact
    measured: >-
      ${snapshot.show('rfc/workqueue', 'populate')}. The change of queue alone gives ${upgrade.show('rfc/workqueue', 'populate')},
      and the consolidation alone ${consolidation.show('rfc/workqueue', 'populate')}
    check: snapshot.medians('rfc/workqueue', 'populate') == [34.0, 7.0]
    confounded: upgrade.change('rfc/workqueue', 'populate') != 0.0

  - id: 6
    published: Reflectors go 24 → 20, shared processors 12 → 10, listeners 22 → 20
    criterion: *exact
    let:
      rows: "['rfc/reflectors', 'rfc/processors', 'rfc/listeners']"
    measured: ${rows.map(m, snapshot.show(m, 'populate'))}
    check: rows.map(m, snapshot.medians(m, 'populate')) == [[24.0, 20.0], [12.0, 10.0], [22.0, 20.0]]
    confounded: rows.exists(m, upgrade.change(m, 'populate') != 0.0)

  - id: 7
    published: Total goroutines go 233 → 225, and are about level once the ten workers are added
    criterion: >-
      The model's totals are not Fission's, so the changes are judged: −8 and 0, each within 3. It is confounded if the change of queue alone
      moves the total by more than 3
    let:
      withWorkers: ladder.pair('baseline,queue=classic', 'rfc0004')
    measured: >-
      ${snapshot.show('goroutines/total', 'populate')}, and ${withWorkers.after().show('goroutines/total', 'populate')} with ten workers.
      The change of queue alone gives ${upgrade.show('goroutines/total', 'populate')}, and on one queue the RFC gives
      ${shipped.show('goroutines/total', 'populate')}
    check: >-
      math.abs(snapshot.change('goroutines/total', 'populate') + 8.0) <= 3 && math.abs(withWorkers.change('goroutines/total', 'populate')) <= 3
    confounded: math.abs(upgrade.change('goroutines/total', 'populate')) > 3

  - id: 8
    published: "The Function merge alone: workers 8 → 6, machinery 24 → 18, event sources 8 → 6, informers unchanged"
    criterion: Exactly those counts, from `env-merged` to `fn-merged`
    let:
      merge: ladder.pair('env-merged', 'fn-merged')
    measured: >-
      Workers ${merge.show('rfc/workers', 'populate')}, machinery ${merge.show('rfc/machinery', 'populate')}, sources
      ${merge.show('rfc/sources', 'populate')}, informers' goroutines ${merge.show('goroutines/informer', 'populate')}
    check: >-
      ['rfc/workers', 'rfc/machinery', 'rfc/sources'].map(m, merge.medians(m, 'populate')) == [[8.0, 6.0], [24.0, 18.0], [8.0, 6.0]] &&
      merge.change('goroutines/informer', 'populate') == 0.0

  - id: 9
    published: Retiring the factories is the clearest memory saving
    criterion: >-
      From `fn-merged` to `one-cache` the loaded live heap is `better`, and falls by more than at any other step of the RFC. It is refuted if
      that step is `same` or `worse`, or if another step that is `better` saves more
    let:
      factories: ladder.pair('fn-merged', 'one-cache')
      others: ladder.steps().filter(s, s.after().name() in ['env-merged', 'fn-merged', 'finalizer', 'self-heal', 'rfc0004'])
      larger: others.filter(s, s.change('heap/live', 'populate') <= factories.change('heap/live', 'populate'))
      best: others.sortBy(s, s.change('heap/live', 'populate'))[0]
    measured: >-
      Live heap with 18 Functions ${factories.showChange('heap/live', 'populate')}. The best other step is `${best.after().name()}`, with
      ${best.showChange('heap/live', 'populate')}
    check: factories.verdict('heap/live', 'populate') == 'better' && larger.size() == 0
    refute: factories.verdict('heap/live', 'populate') in ['same', 'worse'] || larger.exists(s, s.verdict('heap/live', 'populate') == 'better')

  - id: 10
    published: "Heap is flat: 4.67 → 6.08 MB is noise, as was an earlier 6.4 → 4.4 MB"
    criterion: >-
      Those swings are 30%. The interval of the change in loaded live heap, between the RFC's two commits, lies within 10% of none. One that lies
      wholly outside refutes it
    let:
      bounds: snapshot.interval('heap/live', 'populate')
    measured: ${snapshot.show('heap/live', 'populate')}, with an interval of ${bounds.map(b, percent(b)).join(' to ')}
    check: bounds[0] >= -0.1 && bounds[1] <= 0.1
    refute: bounds[0] > 0.1 || bounds[1] < -0.1

  - id: 11
    published: A deleted Deployment or Service comes back with no spec change; before, it did not
    criterion: Both stay missing on `baseline`, and nothing is wrong on `rfc0004`, in one namespace or across two
    let:
      before: drift.side('baseline').violations('delete-service')
      after: >-
        ['rfc0004', 'rfc0004' + across].map(s, drift.side(s).violations('delete-deployment') + drift.side(s).violations('delete-service'))
        .flatten().distinct()
    measured: "Violations before: ${before}. After: ${after}"
    check: "'missing Deployment' in before && 'missing Service' in before && after.size() == 0"

  - id: 12
    case: as shipped
    published: &leak Without the finalizer a missed delete can leak workloads across namespaces; with it they go before the Function does
    criterion: &leak-criterion >-
      Functions are deleted during 3 s of downtime. Their workloads outlive them by over 2 s before and by under 0.5 s after, and then
      workloads and Functions are all gone
    let:
      outage: outageAsShipped
    measured: &leak-measured >-
      Workloads outlive their Function by ${outage.show('outlived/max', 'outage')}. Violations once the executor is back, before:
      ${outage.before().violations('outage')}. After: ${outage.after().violations('outage')}
    check: &leak-check >-
      outage.before().median('outlived/max', 'outage') > 2 && outage.after().median('outlived/max', 'outage') < 0.5 &&
      outage.after().violations('outage').size() == 0

  - id: 12
    case: as mended
    published: *leak
    criterion: *leak-criterion
    let:
      outage: outageAsMended
    measured: *leak-measured
    check: *leak-check

  - id: 13
    published: One shared worker lets a slow create block unrelated Functions; ten workers restore isolation
    criterion: Behind one Function that never turns ready, both of two other creates time out with one worker, and neither with ten
    let:
      workers: slow.pair('self-heal', 'rfc0004')
    measured: >-
      Of 2 creates behind a slow one, one worker blocks ${workers.before().show('operations/timed-out', 'one-slow')}, ten workers
      ${workers.after().show('operations/timed-out', 'one-slow')} and `baseline` ${slow.side('baseline').show('operations/timed-out', 'one-slow')}.
      Behind ten slow ones, ten workers block ${workers.after().show('operations/timed-out', 'many-slow')} and `baseline`
      ${slow.side('baseline').show('operations/timed-out', 'many-slow')}
    check: workers.medians('operations/timed-out', 'one-slow') == [2.0, 0.0]

  - id: 14
    published: "`.Owns()` does not work across namespaces"
    criterion: >-
      It restores a deleted Deployment in one namespace. Across two it does not without owner references, and with them the workloads are lost
      before any is deleted. Labels work there
    let:
      within: drift.side('rfc0004,heal=owns').violations('delete-deployment')
      unowned: drift.side('rfc0004,heal=owns' + across).violations('delete-deployment')
      collected: drift.side('rfc0004,heal=owns,function-namespace=fission-function,owner-refs=true').violations('populate')
      labelled: drift.side('rfc0004' + across).violations('delete-deployment')
    measured: >-
      Violations in one namespace: ${within}. Across two: ${unowned}; with owner references, from the start: ${collected}; by labels: ${labelled}
    check: within.size() == 0 && 'missing Deployment' in unowned && 'missing Deployment' in collected && labelled.size() == 0

  - id: 15
    case: as shipped
    published: &regress No behaviour regresses, type switches and adoption included
    criterion: &regress-criterion No phase ends with a sort of violation that `baseline` lacks there. Cost and speed are not judged
    let:
      found: >-
        [switching.pair('baseline', 'rfc0004,teardown=cached'), adoption.pair('baseline,adopt=true', 'rfc0004,teardown=cached,adopt=true'),
         outageAsShipped].map(p, p.regressions())
    measured: "New violations with type switches: ${found[0]}. With adoption: ${found[1]}. With downtime: ${found[2]}"
    check: &regress-check found.all(each, each.size() == 0)

  - id: 15
    case: as mended
    published: *regress
    criterion: *regress-criterion
    let:
      found: >-
        [switching.pair('baseline', 'rfc0004'), adoption.pair('baseline,adopt=true', 'rfc0004,adopt=true'), outageAsMended,
         drift.pair('baseline', 'rfc0004'), shipped].map(p, p.regressions())
    measured: >-
      New violations with type switches: ${found[0]}. With adoption: ${found[1]}. With downtime: ${found[2]}. With drift: ${found[3]}.
      With ordinary churn: ${found[4]}
    check: *regress-check

sections:
  - title: What each step bought or cost
    text:
      - >-
        Each row is the change in the median from the row above, starting at `baseline,queue=classic`, with its verdict. The first step is
        controller-runtime's, and no part of the RFC. Goroutines and heap are read with the objects in place; the rest cover a trial.
        `same` means too small to count, which for the heap is under 1%. The time to converge is from one trial, and has no verdict.
    table:
      columns: [Step, Goroutines, Live heap, Reconciles, API requests, p99 convergence]
      each: ladder.steps()
      rows:
        - - "`${row.after().name()}`"
          - ${row.showChange('goroutines/total', 'populate')}
          - ${row.showChange('heap/live', 'populate')}
          - ${row.showChange('reconciles/total', 'all')}
          - ${row.showChange('api/requests', 'all')}
          - ${row.show('converge/p99', 'all')}
    charts: [ladder/waterfall]

  - title: The RFC's table
    let:
      published: >-
        [['Controller machinery', 'rfc/machinery', '27 → 18'], ['Workers', 'rfc/workers', '9 → 6'], ['Workqueue', 'rfc/workqueue', '34 → 7'],
         ['Reflectors', 'rfc/reflectors', '24 → 20'], ['Shared processors', 'rfc/processors', '12 → 10'],
         ['Listeners', 'rfc/listeners', '22 → 20'], ['Total goroutines', 'goroutines/total', '233 → 225'],
         ['Heap', 'heap/live', '4.67 MB → 6.08 MB']]
    text:
      - >-
        The RFC counted goroutines whose stack holds a word, so its rows overlap. The priority queue's frames do not hold `workqueue`.
        Counted by class, the queues' goroutines go ${upgrade.show('goroutines/queue', 'populate')} with the change of queue, and
        ${consolidation.show('goroutines/queue', 'populate')} with the consolidation.
    table:
      columns: [Row, Published, Measured, Only the queue, Only the consolidation]
      each: published
      rows:
        - - ${row[0]}
          - ${row[2]}
          - ${snapshot.show(row[1], 'populate')}
          - ${upgrade.show(row[1], 'populate')}
          - ${consolidation.show(row[1], 'populate')}
    charts: [ladder/goroutines]

  - title: The control
    let:
      twice: control.pair('rfc0004', 'rfc0004#2')
    text:
      - The RFC's control was the untouched router, at 74 → 72 goroutines. Here it is `rfc0004` against itself, so any difference is noise.
      - "Rows that are called better or worse: ${twice.headlines('better') + twice.headlines('worse')}."
    table:
      columns: [Metric, "`rfc0004` twice", Change]
      each: headlineRows
      rows:
        - - "`${row[0]}` at `${row[1]}`"
          - ${twice.show(row[0], row[1])}
          - ${twice.showChange(row[0], row[1])}

  - title: Do the workers or the consolidation cut the latency?
    let:
      wide: latency.pair('baseline', 'baseline,workers=10')
      both: latency.pair('baseline', 'rfc0004')
    text:
      - >-
        The RFC merged the Function controllers and gave the result ten workers. `baseline,workers=10` only adds workers, ten to each of
        the three. That alone takes p99 convergence ${wide.show('converge/p99', 'all')}, where the RFC takes it ${both.show('converge/p99', 'all')}.
        The workers change the goroutines by ${wide.showChange('goroutines/total', 'populate')}, and the RFC by ${both.showChange('goroutines/total', 'populate')}.
    table:
      columns: [Metric, "`baseline`", "`baseline,workers=10`", "`rfc0004`"]
      each: headlineRows
      rows:
        - - "`${row[0]}` at `${row[1]}`"
          - ${wide.before().show(row[0], row[1])}
          - ${wide.after().show(row[0], row[1])}
          - ${both.after().show(row[0], row[1])}
    charts: [latency/forest]

  - title: Would three reconcilers have been worth it?
    let:
      design: control.pair('rfc0004', 'rfc0004-design')
      drifted: drift.pair('rfc0004', 'rfc0004-design')
      mended: drifted.before().violations('all').filter(v, !(v in drifted.after().violations('all')))
      broken: design.regressions() + drifted.regressions()
      gains: design.headlines('better').size() + mended.size()
      losses: design.headlines('worse').size() + broken.size()
    text:
      - >-
        ${gains == 0 ? 'No: it shows no gain' : losses == 0 ? 'Yes: it gains, and shows no loss' : 'It is a trade'}.
        Headline rows in which `rfc0004-design` is better than `rfc0004`: ${design.headlines('better')}. Worse: ${design.headlines('worse')}.
        Unsure: ${design.headlines('unsure')}.
      - "Drift that only the design mends: ${mended}. Violations that only the design has: ${broken}."
    table:
      columns: [Metric, Six controllers to three, Change]
      each: headlineRows
      rows:
        - - "`${row[0]}` at `${row[1]}`"
          - ${design.show(row[0], row[1])}
          - ${design.showChange(row[0], row[1])}

  - title: What would shared predicates and state have bought?
    let:
      shared: rejected.pair('baseline', 'fn-shared')
      switched: switching.pair('baseline', 'fn-shared')
    text:
      - >-
        The RFC rejected keeping the three Function controllers and sharing their predicates and state. `fn-shared` is that shape: each
        gets only the events of its own type, and all use one memo. Headline rows in which it is better than `baseline`:
        ${shared.headlines('better')}. Worse: ${shared.headlines('worse')}.
      - >-
        Behind one slow Function it blocks ${slow.side('fn-shared').show('operations/timed-out', 'one-slow')} of 2 creates, where `baseline`
        blocks ${slow.side('baseline').show('operations/timed-out', 'one-slow')} and `rfc0004`
        ${slow.side('rfc0004').show('operations/timed-out', 'one-slow')}. With type switches and re-creates, `baseline` has these violations:
        ${switched.before().violations('all')}. `fn-shared` has: ${switched.after().violations('all')}. After a workload is deleted, it has:
        ${drift.side('fn-shared').violations('delete-service')}.
    table:
      columns: [Metric, "`baseline` to `fn-shared`", Change]
      each: headlineRows
      rows:
        - - "`${row[0]}` at `${row[1]}`"
          - ${shared.show(row[0], row[1])}
          - ${shared.showChange(row[0], row[1])}

  - title: Which shape survives more faults?
    let:
      shares: "[faults_shipped, faults_design].map(h, math.round(100.0 * h.survived('all') / math.greatest(1.0, h.tried('all'))))"
    text:
      - >-
        `reconbench hunt` injected one fault at a time into each shape, with adoption on. `rfc0004` survived ${shares[0]}% of the
        ${faults_shipped.tried('all')} that came, and `rfc0004-design` ${shares[1]}% of ${faults_design.tried('all')}. They have
        ${faults_shipped.points('all')} and ${faults_design.points('all')} points, which follow from their own writes and watches. Each plan ran
        once, so one that hangs on a race may end otherwise the next time. A finding that only one shape lists may lie at a point that the
        other's budget did not reach.
      - "What breaks `rfc0004`: ${faults_shipped.findings()}."
      - "What breaks `rfc0004-design`: ${faults_design.findings()}."
    table:
      columns: [Fault, "`rfc0004` survives", "`rfc0004-design` survives"]
      each: "['crash', 'error', 'timeout', 'refusal', 'downtime', 'relist', 'lag', 'never-ready']"
      rows:
        - - ${row}
          - ${faults_shipped.survived(row)} of ${faults_shipped.tried(row)}
          - ${faults_design.survived(row)} of ${faults_design.tried(row)}

  - title: What do an upgrade and a rollback do?
    let:
      plain: upgrade_default.pair('baseline', 'rfc0004')
      adopting: upgrade_adopting.pair('baseline,adopt=true', 'rfc0004,adopt=true')
      rebuilt: "'api/create/deployments'"
    text:
      - >-
        The RFC claims backward compatibility. Here `baseline` creates 12 Functions and 2 Environments, and `rfc0004` takes over. It updates
        and deletes some. Then `baseline` takes over again, and the rest are deleted.
      - >-
        By default, the executor adopts nothing as it starts. The upgrade rebuilds ${plain.after().show(rebuilt, 'upgrade')} Deployments, and a
        restart of `baseline` rebuilds ${plain.before().show(rebuilt, 'upgrade')}. With adoption, the upgrade rebuilds
        ${adopting.after().show(rebuilt, 'upgrade')}. It changes this, which a restart does not: ${adopting.changes('upgrade')}.
      - >-
        Deleting the Functions after the rollback gives these violations: ${plain.after().violations('drain')}. With adoption it gives:
        ${adopting.after().violations('drain')}. With no upgrade it gives: ${plain.before().violations('drain')}.
      - >-
        With Fission's own programs, the upgrade from 2e45f84dd to 027f824e7 rebuilds ${upgrade_real.side('027f824e7').show(rebuilt, 'upgrade')}
        Deployments, and a restart ${upgrade_real.side('2e45f84dd').show(rebuilt, 'upgrade')}. The upgrade changes this:
        ${upgrade_real.pair('2e45f84dd', '027f824e7').changes('upgrade')}. Deleting the Functions after the rollback gives:
        ${upgrade_real.side('027f824e7').violations('drain')}.

  - title: Should the small processes be merged?
    let:
      model: merge_model.pair('triggers-apart', 'triggers-merged')
      fission: merge_real.pair('apart', 'merged')
      outage: merge_outage.pair('triggers-apart', 'triggers-merged')
      machinery: "['worker', 'controller', 'queue', 'listener', 'informer', 'watch']"
    text:
      - >-
        The RFC deferred this. Here the timer, kubewatcher and canaryconfig run as three processes and as one, with ten objects of each kind.
        The merge takes the live heap ${model.show('heap/live', 'populate')}, and memory ${model.show('memory/peak', 'drain')}. The plain sum of
        resident sizes goes ${model.show('rss/peak', 'drain')}, but that counts the shared program three times.
      - >-
        The price is a shared failure. When the timer's process is down for 3 s, a change to a KubernetesWatchTrigger takes
        ${outage.before().show('converge/p99', 'outage')} apart, and ${outage.after().show('converge/p99', 'outage')} merged. The restart opens
        ${outage.before().show('api/watch/*', 'outage')} watches apart and ${outage.after().show('api/watch/*', 'outage')} merged, which includes one for each changed trigger.
      - >-
        The last column is Fission's own program at 4d291127d, against a build of it that registers the three controllers with one manager.
        Its goroutines change by ${fission.change('goroutines/total', 'populate')}, and the model's by ${model.change('goroutines/total', 'populate')}.
        The model saves more because each of its processes has a metrics server of two goroutines, which Fission turns off in these three.
        In Fission, the largest change in the goroutines of controllers, queues, informers or watches is
        ${math.greatest(machinery.map(c, math.abs(fission.change('goroutines/' + c, 'populate'))))}. The merge saves what each process has once.
    table:
      columns: [Metric, The model, Fission]
      each: >-
        [['goroutines/total', 'populate'], ['api/watches', 'populate'], ['heap/live', 'populate'], ['memory/peak', 'drain'],
         ['api/writes', 'all'], ['converge/p99', 'all']]
      rows:
        - - "`${row[0]}` at `${row[1]}`"
          - ${model.show(row[0], row[1])}
          - ${fission.show(row[0], row[1])}
    charts: [merge_model/topology]

  - title: The model beside the real executor
    text:
      - >-
        Each model ran beside the commit of Fission that it stands for: before the RFC, as it shipped, and with the teardown mended.
        The figures are medians of three trials of `mixed` at its full size, and the times are from the first of them. The subject files are in `examples/fission`.
      - >-
        From before the RFC, API writes change by ${percent(real.pair('2e45f84dd', 'c579ec554').change('api/writes', 'all') / real.side('2e45f84dd').median('api/writes', 'all'))}
        as it shipped, and by ${percent(real.pair('2e45f84dd', '027f824e7').change('api/writes', 'all') / real.side('2e45f84dd').median('api/writes', 'all'))} once mended.
        Replies of 404, which repeated teardowns get, go ${real.pair('c579ec554', '027f824e7').show('api-status/404', 'all')} with the mend, and
        ${real.pair('rfc0004,teardown=cached', 'rfc0004').show('api-status/404', 'all')} in the model.
    table:
      columns: [Metric, "`baseline`", 2e45f84dd, "`rfc0004,teardown=cached`", c579ec554, "`rfc0004`", 027f824e7]
      each: headlineRows
      rows:
        - - "`${row[0]}` at `${row[1]}`"
          - ${real.side('baseline').show(row[0], row[1])}
          - ${real.side('2e45f84dd').show(row[0], row[1])}
          - ${real.side('rfc0004,teardown=cached').show(row[0], row[1])}
          - ${real.side('c579ec554').show(row[0], row[1])}
          - ${real.side('rfc0004').show(row[0], row[1])}
          - ${real.side('027f824e7').show(row[0], row[1])}

  - title: How close the model is
    let:
      classes: "['worker', 'controller', 'queue', 'listener', 'informer', 'watch']"
      # Measured on Fission's own binaries, one for each commit.
      counted: >-
        {'baseline,queue=classic': [9, 18, 20, 22, 66, 24], 'baseline': [9, 18, 47, 22, 66, 24], 'env-merged': [8, 16, 42, 20, 66, 24],
         'fn-merged': [6, 12, 32, 16, 66, 24], 'one-cache': [6, 12, 32, 16, 46, 16], 'finalizer': [6, 12, 32, 16, 46, 16],
         'rfc0004': [15, 12, 32, 20, 58, 20]}
      commits: counted.map(name, name).sort()
      gaps: >-
        commits.map(name, lists.range(classes.size()).map(i, ladder.side(name).median('goroutines/' + classes[i], 'idle') - double(counted[name][i])))
        .flatten()
      scenario: replica.pair('baseline' + across, 'rfc0004' + across)
    text:
      - >-
        Fission's executor was built at ${commits.size()} commits, and its idle goroutines were counted in ${classes.size()} classes: ${classes}.
        The model equals it in ${gaps.filter(g, g == 0.0).size()} of those ${gaps.size()} counts. Its totals and its heap are not Fission's,
        because it leaves out what is the same on every side. Where a row has two figures, they are `baseline` and `rfc0004`.
    table:
      columns: [Figure, Fission, The model]
      rows:
        - [Function reconciles to create 30 Functions, 90 → 30, "${scenario.show(functionReconciles, 'populate')}"]
        - [API writes to create them (the model's include 3 pools), 80 → 110, "${scenario.show('api/writes', 'populate')}"]
        - [Function reconciles to update each once, 90 → 30, "${scenario.show(functionReconciles, 'update')}"]
        - [API writes to update them, 20 → 20, "${scenario.show('api/writes', 'update')}"]
        - [Idle goroutines, 252 → 225, "${shipped.show('goroutines/total', 'idle')}"]
        - ["Idle live heap of `rfc0004`", 4.51 to 4.53 MB, "${shipped.after().show('heap/live', 'idle')}"]
    charts: [churn_low/topology]
