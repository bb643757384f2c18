package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"office/internal/testenv"
)

func TestCommandReferenceIsTrue(t *testing.T) {
	var page strings.Builder
	group := ""
	for _, command := range kong.Must(&root{}, kong.Name("office")).Model.Leaves(true) {
		if title := command.ClosestGroup().Title; title != group {
			group = title
			fmt.Fprintf(&page, "\n## %s\n", group)
		}
		usage := []string{command.FullPath()}
		if parent := command.Parent; parent.DefaultCmd == command {
			usage = []string{parent.FullPath()}
		}
		var lines []string
		for _, argument := range command.Positional {
			usage = append(usage, argument.Summary())
			if argument.Help != "" {
				lines = append(lines, fmt.Sprintf("- `%s` %s\n", argument.Summary(), argument.Help))
			}
		}
		for _, flag := range command.Flags {
			if flag.Required {
				flag.Help += " Required."
			}
			if !flag.Hidden {
				lines = append(lines, fmt.Sprintf("- `%s` %s\n", flag, flag.Help))
			}
		}
		fmt.Fprintf(&page, "\n### `%s`\n\n%s\n", strings.Join(usage, " "), command.Help)
		if len(lines) > 0 {
			page.WriteString("\n" + strings.Join(lines, ""))
		}
	}
	testenv.Reference(t, "../../docs/commands.md", page.String())
}
