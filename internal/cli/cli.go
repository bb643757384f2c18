// Package cli is the office's commands. Each calls the API of the running office, or
// opens the office in this process when none runs.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"office/internal/config"
)

// The exit codes.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3 // the work is kept, and waits for the owner or a model
)

const description = `A back office of AI agents. What is public, paid or contractual waits for you.

Run "office" alone to set up and serve. Then:

    office ask "Launch our winter scent"
    office inbox
    office approve 12

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 the work is kept but waits.`

type root struct {
	Dir  string `help:"The office's folder. Default: OFFICE_DIR, else this folder if it holds office.yaml, else ~/Office." placeholder:"DIR"`
	JSON bool   `help:"Print what the API returns." name:"json"`

	Start startCommand `cmd:"" default:"withargs" hidden:""`

	Ask     askCommand     `cmd:"" group:"Work" help:"Give the office a goal, and follow it."`
	Inbox   inboxCommand   `cmd:"" group:"Work" help:"List all that waits for you."`
	Brief   briefCommand   `cmd:"" group:"Work" help:"Make the day's brief: one page on how things stand."`
	Notices noticesCommand `cmd:"" group:"Work" help:"List what the office has had to tell you."`
	Board   boardCommand   `cmd:"" group:"Work" help:"List cards."`
	Card    cardCommand    `cmd:"" group:"Work" help:"Show, add, accept or send back a card."`
	Answer  answerCommand  `cmd:"" group:"Work" help:"Answer an agent's question."`
	Runs    runsCommand    `cmd:"" group:"Work" help:"List runs, or show one step by step."`

	Schedules schedulesCommand `cmd:"" group:"Work" help:"List the schedules, or run one now."`

	Approvals approvalsCommand `cmd:"" group:"Decide" help:"Show the actions that wait for you, in full."`
	Approve   approveCommand   `cmd:"" group:"Decide" help:"Let an action run, as it is or edited."`
	Reject    rejectCommand    `cmd:"" group:"Decide" help:"Reject an action, or stop a scheduled one."`
	Stop      stopCommand      `cmd:"" group:"Decide" help:"Stop every scheduled action."`
	Settle    settleCommand    `cmd:"" group:"Decide" help:"Say what became of an action whose outcome is unknown."`
	Rules     rulesCommand     `cmd:"" group:"Decide" help:"List your rules, and adopt those proposed."`
	Audit     auditCommand     `cmd:"" group:"Decide" help:"List every action, with who decided it and its outcome."`
	Costs     costsCommand     `cmd:"" group:"Decide" help:"Show spending against the limits."`
	Pause     pauseCommand     `cmd:"" group:"Decide" help:"Stop new model calls and actions."`
	Resume    resumeCommand    `cmd:"" group:"Decide" help:"End a pause."`

	Search    searchCommand    `cmd:"" group:"Memory" help:"Search all that the business has written down."`
	Add       addCommand       `cmd:"" group:"Memory" help:"Add files and folders, so that search finds them."`
	Note      noteCommand      `cmd:"" group:"Memory" help:"Jot something down in the brain's inbox."`
	Doc       docCommand       `cmd:"" group:"Memory" help:"Read and edit documents, with history and undo."`
	Decisions decisionsCommand `cmd:"" group:"Memory" help:"List decisions, or record one."`
	Meetings  meetingsCommand  `cmd:"" group:"Memory" help:"List meetings."`

	Eval     evalCommand     `cmd:"" group:"Improve" help:"Measure whether a model is good enough."`
	Rehearse rehearseCommand `cmd:"" group:"Improve" help:"Replay past cards with another model or role, and compare."`
	Examples examplesCommand `cmd:"" group:"Improve" help:"List the corrections that the agents learn from."`

	Init    initCommand    `cmd:"" group:"Set up" help:"Make a new office."`
	Serve   serveCommand   `cmd:"" group:"Set up" help:"Run the office."`
	Demo    demoCommand    `cmd:"" group:"Set up" help:"Tour a sample business. It needs no model."`
	Login   loginCommand   `cmd:"" group:"Set up" help:"Print a one-time link to the web app."`
	Logout  logoutCommand  `cmd:"" group:"Set up" help:"Sign every browser out."`
	Pair    pairCommand    `cmd:"" group:"Set up" help:"Get a code that pairs your Telegram account."`
	Check   checkCommand   `cmd:"" group:"Set up" help:"Check the folder, and show who can do what."`
	Hire    hireCommand    `cmd:"" group:"Set up" help:"Add agents from published role files."`
	Connect connectCommand `cmd:"" group:"Set up" help:"Connect mail, web search or an MCP server."`
	MCP     mcpCommand     `cmd:"" group:"Set up" name:"mcp" help:"Be an MCP server on stdio, for a client such as Claude Desktop."`
	Health  healthCommand  `cmd:"" group:"Set up" help:"Show what the watchdog sees."`
	Version versionCommand `cmd:"" group:"Set up" help:"Print the version."`

	Service serviceCommand `cmd:"" group:"Keep running" help:"Run the office as a service of this machine."`
	Doctor  doctorCommand  `cmd:"" group:"Keep running" help:"Check all that the office depends on, and say how to mend it."`
	Backup  backupCommand  `cmd:"" group:"Keep running" help:"Write the folder and the records to one file."`
	Restore restoreCommand `cmd:"" group:"Keep running" help:"Make an office from a backup, on either database."`
}

// errWaiting ends a command whose work waits. The command has said for what.
var errWaiting = errors.New("waiting")

// Main runs one command, and returns its exit code.
func Main(args []string) int {
	var commands root
	parser := kong.Must(&commands, kong.Name("office"), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	parsed, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "office: %v\nSee \"office --help\".\n", err)
		return exitUsage
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	s := &session{ctx: ctx, json: commands.JSON, terminal: newTerminal()}
	if s.dir, err = config.FindDir(commands.Dir, os.Getenv); err == nil {
		err = parsed.Run(s)
	}
	return s.exitCode(errors.Join(err, s.close()))
}

func (s *session) exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errWaiting):
		return exitWaiting
	case errors.Is(err, config.ErrNoOffice):
		s.note("There is no office in %s. Run \"office init\" to make one, or name its folder with --dir.", s.dir)
	case errors.Is(err, context.Canceled):
		s.note("Stopped.")
	default:
		s.note("office: %v", err)
	}
	return exitFailed
}
