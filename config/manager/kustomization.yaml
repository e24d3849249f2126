resources:
- manager.yaml
- disruption_budget.yaml
