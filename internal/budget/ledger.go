// Package budget keeps spending on models under the owner's limits.
//
// A call is booked at its worst case before it starts, and corrected when it ends.
// So calls in flight count against the limit, and a call that a crash interrupted
// stays at its worst case, as the provider may have billed it.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/notice"
	"office/internal/store"
)

// warnPercent of a limit brings a notice.
const warnPercent = 80

// Ledger books spending.
type Ledger struct {
	db     *store.DB
	config config.Source
}

// New returns the ledger in a database.
func New(db *store.DB, source config.Source) *Ledger { return &Ledger{db: db, config: source} }

// Call is a model call to pay for.
type Call struct {
	Goal     int64
	Agent    string
	Business string
	Model    config.Model
}

// Reservation is money held for one call.
type Reservation struct {
	Call
	Amount Money
	day    string
}

// Limit is one cap, and what counts against it now.
type Limit struct {
	Agent  string `json:"agent,omitempty"` // empty for the whole office
	Period string `json:"period"          enum:"day,month"`
	Cap    Money  `json:"limit_usd"`
	Spent  Money  `json:"spent_usd"`

	since string // the period's first day
}

// Room is what may still be spent.
func (l Limit) Room() Money { return l.Cap - l.Spent }

func (l Limit) String() string {
	whose := "the office's"
	if l.Agent != "" {
		whose = l.Agent + "'s"
	}
	return fmt.Sprintf("%s limit of %s a %s", whose, l.Cap, l.Period)
}

// ShortError says that a call does not fit under a limit.
type ShortError struct {
	Limit Limit
	Needs Money
}

func (e *ShortError) Error() string {
	if e.Needs > e.Limit.Cap { // waiting would not help
		return fmt.Sprintf("The next model call could cost %s, which is more than all of %s. Work goes on when you raise the limit, or lower the model's max_output.",
			e.Needs, e.Limit)
	}
	return fmt.Sprintf("The next model call could cost %s, and %s is left of %s. Work goes on when the limit resets, or when you raise it.",
		e.Needs, max(e.Limit.Room(), 0), e.Limit)
}

// Reserve holds a call's worst case. If that does not fit, it tells the owner, once
// per limit and period, and returns a [*ShortError]; the caller should still commit.
func (l *Ledger) Reserve(ctx context.Context, tx *store.Tx, call Call, promptBytes int) (Reservation, error) {
	r := l.Unreserved(call)
	if r.Amount = WorstCase(call.Model, promptBytes); r.Amount == 0 {
		return r, nil
	}
	tightest, err := l.Tightest(ctx, tx, call.Agent)
	if err != nil {
		return r, err
	}
	if r.Amount > tightest.Room() {
		short := &ShortError{Limit: tightest, Needs: r.Amount}
		if err := tightest.tellOnce(ctx, tx, "reached", short.Error()); err != nil {
			return r, err
		}
		return r, short
	}
	return r, r.book(ctx, tx, 0, llm.Usage{}, r.Amount)
}

// Hold is [Ledger.Reserve] in a write of its own. If along is not nil it shares that write,
// with an empty reservation if the call does not fit, and its error undoes all.
func (l *Ledger) Hold(ctx context.Context, call Call, promptBytes int, along func(*store.Tx, Reservation) error) (r Reservation, err error) {
	var short error
	err = l.db.Write(ctx, func(tx *store.Tx) (err error) {
		r, err = l.Reserve(ctx, tx, call, promptBytes)
		if _, ok := errors.AsType[*ShortError](err); ok {
			r, short, err = Reservation{}, err, nil
		}
		if err != nil || along == nil {
			return err
		}
		return along(tx, r)
	})
	return r, cmp.Or(err, short)
}

// Unreserved returns the reservation for a call to a free model, which needs no write.
func (l *Ledger) Unreserved(call Call) Reservation { return Reservation{Call: call, day: l.today()} }

// Settle replaces a reservation with what the call used, and returns its cost.
func (l *Ledger) Settle(ctx context.Context, tx *store.Tx, r Reservation, usage llm.Usage) (Money, error) {
	cost := Cost(r.Model.Price, usage)
	if err := r.book(ctx, tx, 1, usage, cost-r.Amount); err != nil || cost == 0 {
		return cost, err
	}
	limits, err := l.Limits(ctx, tx, r.Agent)
	if err != nil {
		return cost, err
	}
	for _, limit := range limits {
		if limit.Spent >= limit.Cap/100*warnPercent {
			if err := limit.tellOnce(ctx, tx, "near", fmt.Sprintf("%s is spent of %s.", limit.Spent, limit)); err != nil {
				return cost, err
			}
		}
	}
	return cost, nil
}

// Release gives back a reservation whose call certainly was not billed.
func (l *Ledger) Release(ctx context.Context, tx *store.Tx, r Reservation) error {
	if r.Amount == 0 {
		return nil
	}
	return r.book(ctx, tx, 0, llm.Usage{}, -r.Amount)
}

func (r Reservation) book(ctx context.Context, tx *store.Tx, calls int, usage llm.Usage, cost Money) error {
	err := tx.Queue(ctx, `INSERT INTO spending (day, goal_id, agent, model, business,
			calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (day, goal_id, agent, model, business) DO UPDATE SET
			calls = spending.calls + $6, input_tokens = spending.input_tokens + $7,
			output_tokens = spending.output_tokens + $8, cache_read_tokens = spending.cache_read_tokens + $9,
			cache_write_tokens = spending.cache_write_tokens + $10, cost = spending.cost + $11`,
		r.day, r.Goal, r.Agent, r.Model.Model, r.Business,
		calls, usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite, cost)
	if err != nil || cost == 0 {
		return err
	}
	return tx.Queue(ctx, `INSERT INTO spent (day, agent, cost) VALUES ($1, $2, $3)
		ON CONFLICT (day, agent) DO UPDATE SET cost = spent.cost + $3`, r.day, r.Agent, cost)
}

func (l Limit) tellOnce(ctx context.Context, tx *store.Tx, event, text string) error {
	return notice.TellOnce(ctx, tx, "budget:"+event+":"+l.Agent+":"+l.Period, l.since+" "+l.Cap.String(),
		notice.Notice{Kind: notice.Budget, Text: text})
}

func (l *Ledger) today() string { return l.db.Now().In(l.config().Location).Format(time.DateOnly) }

// Limits returns the office's two limits, then any that the named agents have.
func (l *Ledger) Limits(ctx context.Context, q store.Querier, agents ...string) ([]Limit, error) {
	cfg, today := l.config(), l.today()
	month := monthOf(today)
	limits := []Limit{
		{Period: "day", Cap: USD(cfg.Budget.Day), since: today},
		{Period: "month", Cap: USD(cfg.Budget.Month), since: month},
	}
	for _, name := range agents {
		agent, known := cfg.Agents[name]
		for _, own := range []Limit{
			{Agent: name, Period: "day", Cap: USD(agent.Budget.Day), since: today},
			{Agent: name, Period: "month", Cap: USD(agent.Budget.Month), since: month},
		} {
			if known && own.Cap < Unlimited {
				limits = append(limits, own)
			}
		}
	}
	var rows []struct {
		Day, Agent string
		Cost       Money
	}
	if err := q.Select(ctx, &rows, `SELECT day, agent, cost FROM spent WHERE day >= $1`, month); err != nil {
		return nil, err
	}
	for i, limit := range limits {
		for _, row := range rows {
			if row.Day >= limit.since && (limit.Agent == "" || limit.Agent == row.Agent) {
				limits[i].Spent += row.Cost
			}
		}
	}
	return limits, nil
}

// Tightest returns the limit that leaves an agent the least room.
func (l *Ledger) Tightest(ctx context.Context, q store.Querier, agent string) (Limit, error) {
	limits, err := l.Limits(ctx, q, agent)
	if err != nil {
		return Limit{}, err
	}
	return slices.MinFunc(limits, func(a, b Limit) int { return cmp.Compare(a.Room(), b.Room()) }), nil
}
