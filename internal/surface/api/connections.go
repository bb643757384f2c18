package api

import (
	"context"

	"office/internal/config"
	"office/internal/desk"
)

// ServerFile is another program's list of MCP servers.
type ServerFile struct {
	Content []byte `json:"content" doc:"The JSON file, as it is."`
}

func (s *server) connectionRoutes() {
	route(s, "GET /presets", "List the ready-made connections", func(context.Context, *none) (List[config.Preset], error) {
		return List[config.Preset]{Items: config.Presets()}, nil
	})
	route(s, "GET /connections", "List the connections", func(context.Context, *none) (List[desk.Connection], error) {
		return List[desk.Connection]{Items: s.desk.Connections()}, nil
	})
	route(s, "POST /connections/try", "Test a connection and list its tools, without saving it",
		func(ctx context.Context, in *Body[desk.Plan]) (desk.Offer, error) {
			return s.desk.TryConnection(ctx, in.Body)
		})
	route(s, "POST /connections", "Test a connection, save it and give agents its tools",
		func(ctx context.Context, in *Body[desk.Plan]) (desk.Connected, error) {
			return s.desk.SaveConnection(ctx, in.Body)
		})
	route(s, "POST /connections/import", "Add the servers of an mcpServers file",
		func(ctx context.Context, in *Body[ServerFile]) (List[desk.Import], error) {
			imports, err := s.desk.ImportConnections(ctx, in.Body.Content)
			return List[desk.Import]{Items: imports}, err
		})
}
