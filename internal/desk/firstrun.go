package desk

import (
	"context"
	"errors"
	"time"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/run"
	"office/internal/store"
)

// Untouched reports whether the office is still the default one, which [Desk.SetUp] can replace.
func (d *Desk) Untouched() bool { return d.Config().Untouched() }

// SetUp gives an untouched office its business and its team. Work that it has been
// given stays.
func (d *Desk) SetUp(ctx context.Context, setup config.Setup) error {
	d.editing.Lock()
	defer d.editing.Unlock()
	switch err := config.Redo(d.Config().Dir, setup); {
	case errors.Is(err, config.ErrTouched):
		return store.Errorf(store.ErrConflict, "%v", err)
	case err != nil:
		return refused(d.Config(), err)
	}
	return d.Reload(ctx)
}

// ChooseModel changes the default model. Unless it is Ollama's, which may yet have to be
// pulled, it must first answer one small call.
func (d *Desk) ChooseModel(ctx context.Context, choice config.Setup) error {
	draw := func() (*config.Edit, error) {
		edit := d.newEdit()
		return edit, refused(d.Config(), edit.SetModel(d.Config(), choice))
	}
	edit, err := draw()
	if err != nil {
		return err
	}
	cfg, err := edit.Load()
	if problems, ok := errors.AsType[config.Problems](err); ok { // nothing is written, so a line means nothing
		return store.Errorf(store.ErrInvalid, "%s", problems[0].Message)
	}
	if err == nil && choice.Provider != config.Ollama {
		err = d.test(ctx, cfg)
	}
	if err != nil {
		return err
	}
	d.editing.Lock()
	defer d.editing.Unlock()
	if edit, err = draw(); err != nil { // the files may have changed during the test
		return err
	}
	if err := edit.Apply(); err != nil {
		return err
	}
	return d.Reload(ctx)
}

// TestModel makes one small call to the default model, within the budget.
func (d *Desk) TestModel(ctx context.Context) error { return d.test(ctx, d.Config()) }

func (d *Desk) test(ctx context.Context, cfg *config.Config) error {
	const patience = 3 * time.Minute // a local model has first to be loaded
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	model := cfg.Models[config.DefaultModel]
	model.Fallback = "" // its answer would prove nothing
	_, err := d.parts.Engine.Consult(ctx, run.Consultation{
		Call:   budget.Call{Agent: cfg.Chief, Model: model},
		System: "This is a test of the connection.", Text: "Reply with the one word: ready",
	})
	if err != nil {
		return store.Errorf(store.ErrInvalid, "the model did not answer: %s", cfg.Redact(err.Error()))
	}
	return nil
}

// LocalModel says how far the default model is from working. If it is not Ollama's, it
// says what the usual Ollama has.
func (d *Desk) LocalModel(ctx context.Context) LocalModel {
	model := d.Config().Models[config.DefaultModel]
	if model.Provider != config.Ollama {
		model = config.Model{Model: config.DefaultOllamaModel, BaseURL: config.OllamaURL(d.parts.Getenv("OLLAMA_HOST"))}
	}
	return d.parts.Host.Check(ctx, model)
}

func (d *Desk) ollamaModel() (config.Model, error) {
	model := d.Config().Models[config.DefaultModel]
	if model.Provider != config.Ollama {
		return model, store.Errorf(store.ErrConflict, "the default model is not one of Ollama's")
	}
	return model, nil
}

// StartModelHost starts the default model's Ollama.
func (d *Desk) StartModelHost(ctx context.Context) error {
	model, err := d.ollamaModel()
	if err != nil {
		return err
	}
	return refused(d.Config(), d.parts.Host.Start(ctx, model))
}
