format: 1
informational: true
budgets:
  - {metric: heap/live, max: 5%}
  - {metric: api/get/*, phase: churn, max: 0%}
