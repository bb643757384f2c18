package extract

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func forward() string {
	return `From dana@example.org Mon Jan  4 09:00:00 2027
From: =?iso-8859-1?Q?Dana_N=FA=F1ez?= <Dana@example.org>
not a field
Subject: =?utf-8?Q?Order=0ATo:_eve?=
 17
Date: Mon, 4 Jan 2027 09:00:00 +0000
Content-Type: Multipart/Mixed; boundary=a=1

preamble
--a=1
Content-Type: multipart/alternative; boundary="a=12"

--a=12
Content-Type: text/plain; charset=iso-8859-1; format=flowed
Content-Transfer-Encoding: Quoted-Printable

Hasta ma=F1ana,=20
Dana
--a=12
Content-Type: text/html

<p>The same again
--a=12--
--a=1
Content-Type: application/octet-stream
Content-Disposition: attachment; filename*=iso-8859-1''a%F1o.docx
Content-Transfer-Encoding: base64

` + base64.StdEncoding.EncodeToString([]byte(wordFile(paragraph("Signed.")))) + `
--a=1
Content-Type: text/csv; charset=windows-1252; name=my año.csv

a;` + "\x80" + `
--a=1
Content-Type: image/png; name="logo.png"

PNG
--a=1
Content-Type: application/pdf; name="bill.pdf"

junk
--a=1
Content-Type: message/rfc822

Subject: Inner
Content-Type: text/html; charset=shift_jis

<style>p{}</style><p>` + "\x82\xcd\x82\xa2\n"
}

func TestMailThatBreaksTheRules(t *testing.T) {
	const want = `From: Dana Núñez <Dana@example.org>
Date: Mon, 4 Jan 2027 09:00:00 +0000
Subject: Order To: eve 17

Hasta mañana, Dana

## Attachment: año.docx

Signed.

Confidential

[^f2]: Before tax.

## Attachment: my año.csv

a | €

## Attachment: logo.png

## Attachment: bill.pdf

[Not read: the file is damaged, or not what its name says: it is not a PDF.]

## Attachment: message/rfc822

Subject: Inner

はい`
	for _, saved := range []string{forward(), "\uFEFF" + strings.ReplaceAll(forward(), "\n", "\r\n"), strings.ReplaceAll(forward(), "\n", "\r")} {
		doc := read(t, "a.eml", saved)
		assert.Equal(t, want, doc.Text)
		assert.Equal(t, "Order To: eve 17", doc.Title)
		assert.Equal(t, 2027, doc.Date.Year())
	}
	assert.Equal(t, "dana@example.org", ReadMailHeader([]byte(forward())).Sender())
}

func TestMailIsBoundedInDepthAndParts(t *testing.T) {
	var nested strings.Builder
	for i := range 10000 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n", i)
	}
	for _, hostile := range []string{
		nested.String(),
		strings.Repeat("Content-Type: message/rfc822\n\n", 10000),
		"Content-Type: multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\n\nx\n", 100000),
	} {
		text := read(t, "a.eml", hostile).Text
		assert.Contains(t, text, "too many parts")
		assert.Less(t, len(text), 10000)
	}
}

func FuzzMail(f *testing.F) {
	fuzz(f, parseMail, asIs, forward(), "Content-Type: multipart/\xff; boundary=\n\n--\n--", "Content-Type: a/\xff\n\nx",
		"Content-Type: a/b\nContent-Disposition: attachment; filename=a.docx\nContent-Transfer-Encoding: base64\n\n"+
			base64.StdEncoding.EncodeToString([]byte(zipOf("_rels/.rels", "<a\x93b>"))))
}
