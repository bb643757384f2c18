package memory

import (
	"context"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/store"
)

// Category says what a piece of team context is, and so how long it lasts.
type Category string

// The categories.
const (
	CategoryStatus   Category = "status_update"
	CategoryAlert    Category = "alert"
	CategoryMetric   Category = "metric"
	CategoryDecision Category = "decision"
	CategoryBusiness Category = "business_context"
)

func categories() []Category {
	return []Category{CategoryStatus, CategoryAlert, CategoryMetric, CategoryDecision, CategoryBusiness}
}

func (c Category) lifetime() (time.Duration, error) {
	const day = 24 * time.Hour
	switch c {
	case CategoryStatus:
		return day, nil
	case CategoryAlert:
		return 2 * day, nil
	case CategoryMetric:
		return 7 * day, nil
	case CategoryDecision, CategoryBusiness:
		return 30 * day, nil
	default:
		return 0, store.Errorf(store.ErrInvalid, "there is no category %q: use one of %v", c, categories())
	}
}

const maxTeamNote = 8000 // bytes

// TeamNote is a piece of team context: something that all should know for a while.
type TeamNote struct {
	ID        int64      `db:"id"         json:"id"`
	Category  Category   `db:"category"   json:"category"`
	Content   string     `db:"content"    json:"content"`
	Author    string     `db:"author"     json:"author"`
	Business  string     `db:"business"   json:"business,omitempty"`
	Outside   string     `db:"outside"    json:"outside,omitempty"`
	CreatedAt store.Time `db:"created_at" json:"created_at"`
	ExpiresAt store.Time `db:"expires_at" json:"expires_at"`
}

// Share adds a note to the team context, and sets its id and times.
func (l *Library) Share(ctx context.Context, tx *store.Tx, n TeamNote) (TeamNote, error) {
	lifetime, err := n.Category.lifetime()
	switch n.Content = strings.TrimSpace(n.Content); {
	case err != nil:
		return TeamNote{}, err
	case n.Content == "":
		return TeamNote{}, store.Errorf(store.ErrInvalid, "the content is empty")
	case len(n.Content) > maxTeamNote:
		return TeamNote{}, store.Errorf(store.ErrInvalid, "the content is over %d bytes: share a summary, and keep the rest in a document", maxTeamNote)
	}
	n.Business, n.CreatedAt, n.ExpiresAt = config.BusinessKey(n.Business), tx.Now(), tx.Now().Plus(lifetime)
	if err := tx.Exec(ctx, `DELETE FROM team_context WHERE expires_at <= $1`, n.CreatedAt); err != nil {
		return TeamNote{}, err
	}
	err = tx.Get(ctx, &n.ID, `INSERT INTO team_context (category, content, author, business, outside, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id`, n.Category, n.Content, n.Author, n.Business, n.Outside, n.CreatedAt, n.ExpiresAt)
	return n, err
}

// TeamContext returns the notes that have not expired, newest first. An empty category
// or business is all of them, and a business includes the notes that name none.
func (l *Library) TeamContext(ctx context.Context, category Category, business string, page store.Page) ([]TeamNote, error) {
	if _, err := category.lifetime(); category != "" && err != nil {
		return nil, err
	}
	var f store.Filter
	f.And("expires_at > ?", l.db.Now())
	store.Equal(&f, "category", category)
	forBusiness(&f, "business", business)
	return store.List[TeamNote](ctx, l.db, `SELECT * FROM team_context`, f, page)
}

// forBusiness keeps the rows of one business and those of none, unless no business is named.
func forBusiness(f *store.Filter, column, business string) {
	if business != "" {
		f.And(column+" IN ('', ?)", config.BusinessKey(business))
	}
}
