package api

import (
	"context"

	"office/internal/desk"
)

func (s *server) signInRoutes() {
	route(s, "POST /telegram/pair", "Get a code that pairs your Telegram account", func(ctx context.Context, _ *none) (desk.Pairing, error) {
		return s.desk.PairTelegram(ctx)
	})
	route(s, "POST /login", "Make a one-time link to the web app", func(ctx context.Context, _ *none) (desk.SignInLink, error) {
		return s.desk.NewSignInLink(ctx)
	})
	route(s, "POST /logout", "Sign every browser out", s.thenStatus(s.desk.SignOutEverywhere))
}
