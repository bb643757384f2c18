package desk

import (
	"context"
	"errors"
	"strconv"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// Costs is spending, beside the limits on it.
type Costs struct {
	Items  []budget.Total `json:"items"`
	Limits []budget.Limit `json:"limits"`
}

// Costs sums what was spent.
func (d *Desk) Costs(ctx context.Context, query budget.Query) (costs Costs, err error) {
	query.Business = config.BusinessKey(query.Business)
	if costs.Items, err = d.parts.Ledger.Report(ctx, query); err != nil {
		return costs, err
	}
	if query.By == "goal" {
		const maxGoals = 100
		costs.Items = costs.Items[:min(len(costs.Items), maxGoals)]
		for i, total := range costs.Items {
			id, _ := strconv.ParseInt(total.Key, 10, 64)
			goal, err := d.Run(ctx, id)
			if errors.Is(err, store.ErrNotFound) {
				goal.Input = "The office's own calls"
			} else if err != nil {
				return costs, err
			}
			costs.Items[i].Label = text.Line(goal.Input, 60)
		}
	}
	costs.Limits, err = d.parts.Ledger.Limits(ctx, d.parts.DB, d.AgentNames()...)
	return costs, err
}
