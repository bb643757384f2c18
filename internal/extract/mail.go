package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"
)

// The limits of one message, together with those forwarded in it.
const (
	maxDepth = 30 // of parts within parts; a forward takes two or three
	maxParts = 1000
)

// MailHeader is the header of a message. Its Get returns a field undecoded.
type MailHeader struct{ mail.Header }

// ReadMailHeader reads the header at the start of data, which need not be a whole message.
func ReadMailHeader(data []byte) MailHeader {
	header, _ := splitHeader(bytes.TrimLeft(data, "\uFEFF\r\n"))
	return MailHeader{header}
}

// Field returns a field as one line of text.
func (h MailHeader) Field(name string) string { return decodeWords(h.Get(name)) }

// Sender returns the address in From, in lower case, or nothing.
func (h MailHeader) Sender() string {
	parser := mail.AddressParser{WordDecoder: wordDecoder()}
	if from, err := parser.ParseList(h.Get("From")); err == nil && len(from) > 0 {
		return strings.ToLower(from[0].Address)
	}
	field := h.Get("From") // a name that breaks the rules
	address, _, _ := strings.Cut(field[strings.LastIndex(field, "<")+1:], ">")
	if from, err := mail.ParseAddress(address); err == nil {
		return strings.ToLower(from.Address)
	}
	return ""
}

// Summary returns the fields that a reader needs, one a line.
func (h MailHeader) Summary() string {
	var summary strings.Builder
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Date", "Subject"} {
		if value := h.Field(name); value != "" {
			fmt.Fprintf(&summary, "%s: %s\n", name, value)
		}
	}
	return summary.String()
}

func parseMail(ctx context.Context, data []byte) (Document, error) {
	if !bytes.Contains(data, []byte("\n")) { // as old Macs saved it
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	header := ReadMailHeader(data)
	if header.Summary() == "" && header.Get("Content-Type") == "" {
		return Document{}, damaged(errors.New("it has no mail header"))
	}
	doc := Document{Title: header.Field("Subject"), Text: new(mailReader).message(ctx, data, 0)}
	doc.Date, _ = header.Date() // or unknown
	return doc, ctx.Err()
}

// mailReader never fails: a part that it cannot read is named in the text, with the reason.
type mailReader struct {
	parts, size int
	attachments []string // of the message being read
}

// message returns the summary, the body, and then each attachment under its name.
func (r *mailReader) message(ctx context.Context, data []byte, depth int) string {
	outer := r.attachments
	defer func() { r.attachments = outer }()
	r.attachments = nil
	data = bytes.TrimLeft(data, "\uFEFF\r\n")
	body := r.part(ctx, data, "text/plain", depth)
	return ReadMailHeader(data).Summary() + "\n" + paragraphs(append([]string{body}, r.attachments...))
}

// part returns what a part adds to the body, and notes its attachments.
func (r *mailReader) part(ctx context.Context, data []byte, defaultKind string, depth int) string {
	if r.parts++; depth > maxDepth || r.parts > maxParts || r.size > MaxSize || ctx.Err() != nil {
		return "[Not read: the message has too many parts, or too much text.]"
	}
	header, body := splitHeader(data)
	kind, params := parameters(header.Get("Content-Type"))
	if !strings.Contains(kind, "/") {
		kind = defaultKind
	}
	if strings.HasPrefix(kind, "multipart/") {
		if parts := splitParts(body, params["boundary"], maxParts-r.parts+1); len(parts) > 0 {
			return r.multipart(ctx, kind, parts, depth+1)
		}
		kind = "text/plain"
	}
	body = decodeTransfer(header.Get("Content-Transfer-Encoding"), body)
	disposition, file := parameters(header.Get("Content-Disposition"))
	name := cmp.Or(file["filename"], params["name"])
	if name == "" && disposition != "attachment" {
		if text, ok := bodyText(ctx, kind, params, body); ok {
			r.size += len(text)
			return text
		}
	}
	text, err := r.attachment(ctx, name, kind, params["charset"], body, depth+1)
	if err != nil {
		text = fmt.Sprintf("[Not read: %s.]", strings.ToValidUTF8(err.Error(), "\uFFFD")) // a parser may quote the bytes
	}
	r.attachments = append(r.attachments, paragraphs([]string{"## Attachment: " + cmp.Or(name, decodeWords(kind)), text}))
	return ""
}

// multipart takes the first of alternatives that has text, and the attachments of all.
func (r *mailReader) multipart(ctx context.Context, kind string, parts [][]byte, depth int) string {
	defaultKind := "text/plain"
	if kind == "multipart/digest" {
		defaultKind = "message/rfc822"
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = strings.TrimSpace(r.part(ctx, part, defaultKind, depth))
	}
	if kind == "multipart/alternative" {
		return cmp.Or(texts...)
	}
	return paragraphs(texts)
}

func bodyText(ctx context.Context, kind string, params map[string]string, body []byte) (string, bool) {
	switch kind {
	case "text/html":
		doc, err := htmlDocument(ctx, body, "text/html; charset="+params["charset"])
		return doc.Text, err == nil
	case "text/plain", "text/enriched", "text/rfc822-headers", "message/delivery-status", "message/disposition-notification":
		text := Plain(Recode(body, params["charset"]))
		if strings.EqualFold(params["format"], "flowed") {
			text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
		}
		return text, true
	}
	return "", false
}

// attachment returns no text, and no error, for a picture or any other unknown type.
func (r *mailReader) attachment(ctx context.Context, name, kind, charset string, body []byte, depth int) (string, error) {
	if !Supported(name) {
		name += Extension(kind)
	}
	if strings.HasSuffix(strings.ToLower(name), ".eml") {
		return r.message(ctx, body, depth), nil
	}
	if !Supported(name) || strings.HasPrefix(kind, "image/") {
		return "", nil
	}
	if strings.HasPrefix(kind, "text/") && charset != "" { // the mark outranks an HTML file's own, stale, declaration
		body = append([]byte("\uFEFF"), bytes.TrimPrefix(Recode(body, charset), []byte("\uFEFF"))...)
	}
	doc, err := Text(ctx, name, body)
	r.size += len(doc.Text)
	return doc.Text, err
}

func paragraphs(texts []string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}
