format: 1
title: Fewer controllers
runs:
  main: {sides: [baseline, rfc0004], workload: mixed, set: {functions: 3}, trials: 1}
let:
  change: main.pair('baseline', 'rfc0004')
claims:
  - id: 1
    published: Nine controllers become six
    measured: Controllers go ${change.show('controllers/count', 'populate')}
    check: change.change('controllers/count', 'populate') == -3.0
