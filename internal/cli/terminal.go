package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"office/internal/app"
	"office/internal/extract"
	"office/internal/surface/api"
)

// terminal writes results to standard output, and all else to standard error.
type terminal struct {
	input       *bufio.Reader
	interactive bool
}

func newTerminal() *terminal {
	return &terminal{
		input:       bufio.NewReader(os.Stdin),
		interactive: term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())),
	}
}

// tame keeps text from a model or a stranger from commanding the terminal.
func tame(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// say prints a line of the command's result.
func (*terminal) say(format string, args ...any) { fmt.Println(tame(fmt.Sprintf(format, args...))) }

// note prints a line of progress or advice.
func (*terminal) note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, tame(fmt.Sprintf(format, args...)))
}

// status replaces the line of progress, on a terminal.
func (t *terminal) status(line string) {
	if t.interactive {
		fmt.Fprint(os.Stderr, "\r\x1b[K", tame(line))
	}
}

// table prints a row for each item under tab-separated headings, or else the word for none.
func table[T any](s *session, items []T, none, headings string, row func(T) []any) {
	if len(items) == 0 {
		s.say("%s", none)
		return
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, headings)
	for _, item := range items {
		var cells []string
		for _, cell := range row(item) {
			cells = append(cells, tame(strings.Join(strings.Fields(fmt.Sprint(cell)), " ")))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // as with any other printing
}

func indent(s string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n    ")
}

// block prints a text under a heading, unless there is none.
func (t *terminal) block(heading string, lines ...string) {
	if body := strings.Join(lines, "\n"); body != "" {
		t.say("\n%s\n%s", heading, indent(body))
	}
}

// prompt asks for a line. An empty one is the fallback.
func (s *session) prompt(question, fallback string) (string, error) {
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	fmt.Fprint(os.Stderr, tame(question)+" ")
	line, err := s.await(func() (string, error) { return s.input.ReadString('\n') })
	return cmp.Or(strings.TrimSpace(line), fallback), err
}

// promptSecret asks for a line without showing it.
func (s *session) promptSecret(question string) (string, error) {
	fd := int(os.Stdin.Fd())
	if state, err := term.GetState(fd); err == nil {
		defer term.Restore(fd, state) //nolint:errcheck // nothing more can be done for the terminal
	}
	fmt.Fprint(os.Stderr, question+" ")
	defer fmt.Fprintln(os.Stderr)
	return s.await(func() (string, error) {
		secret, err := term.ReadPassword(fd)
		return strings.TrimSpace(string(secret)), err
	})
}

// await lets Ctrl-C end a read. The read itself ends with the process.
func (s *session) await(read func() (string, error)) (string, error) {
	type result struct {
		line string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		line, err := read()
		done <- result{line, err}
	}()
	select {
	case r := <-done:
		if errors.Is(r.err, io.EOF) {
			return "", context.Canceled
		}
		return r.line, r.err
	case <-s.ctx.Done():
		return "", s.ctx.Err()
	}
}

// choose asks until the answer is one of the options, its number, or the start of just one.
func (s *session) choose(question, fallback string, options ...string) (string, error) {
	for {
		answer, err := s.prompt(question, fallback)
		if err != nil {
			return "", err
		}
		var matches []string
		for i, option := range options {
			if answer == fmt.Sprint(i+1) || answer != "" && strings.HasPrefix(option, strings.ToLower(answer)) {
				matches = append(matches, option)
			}
		}
		if len(matches) == 1 {
			return matches[0], nil
		}
		s.note("Please say one of: %s.", strings.Join(options, ", "))
	}
}

func (s *session) confirm(question string) (bool, error) {
	answer, err := s.choose(question, "yes", "yes", "no")
	return answer == "yes", err
}

// edit has the owner's editor change a text. The pattern names its temporary file.
func (s *session) edit(pattern, content string) (string, error) {
	if s.duty == app.Answering { // such an office serves no other command, and would keep them all waiting
		if err := s.close(); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(content)
	if err = cmp.Or(err, file.Close()); err != nil {
		return "", err
	}
	editor := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), "vi"))
	command := exec.CommandContext(s.ctx, editor[0], append(editor[1:], file.Name())...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("the editor %s (set EDITOR for another): %w", editor[0], err)
	}
	edited, err := os.ReadFile(file.Name())
	return extract.Plain(edited), err
}

// givingBack adds what the owner typed to the error that kept it from being taken.
func givingBack(typed string, err error) error {
	if err == nil || typed == "" {
		return err
	}
	return fmt.Errorf("%w\nYour text is not saved. Here it is:\n%s", err, typed)
}

// words joins a command's arguments into one text. "-" alone reads standard input.
func (s *session) words(args []string) (string, error) {
	if len(args) != 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	content, err := io.ReadAll(io.LimitReader(s.input, 2*api.MaxBody)) // the API refuses what is cut here
	return extract.Plain(content), err
}
