package extract

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// zipOf takes names and contents in turn.
func zipOf(parts ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(parts); i += 2 {
		header := zip.FileHeader{Name: parts[i]}
		if len(parts[i+1]) > 1<<16 { // to compress the rest would be all that a fuzzer did
			header.Method = zip.Deflate
		}
		part, _ := archive.CreateHeader(&header)
		_, _ = io.WriteString(part, parts[i+1])
	}
	archive.Close()
	return packed.String()
}

// relationships takes kinds and targets in turn, and uses each target as its id.
func relationships(links ...string) string {
	const kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
	var list strings.Builder
	for i := 0; i < len(links); i += 2 {
		fmt.Fprintf(&list, `<Relationship Id=%q Target=%[1]q Type=%[2]q/>`, links[i+1], kinds+links[i])
	}
	return "<Relationships>" + list.String() + "</Relationships>"
}

func paragraph(text string) string { return "<w:p><w:r><w:t>" + text + "</w:t></w:r></w:p>" }

func wordFile(body string) string {
	return zipOf(
		"_rels/.rels", relationships("officeDocument", "/word/document2.xml"),
		"word/_rels/document2.xml.rels", relationships("styles", "styles.xml", "header", "h1.xml", "header", "h2.xml", "footnotes", "notes.xml"),
		"word/document2.xml", "<w:document><w:body>"+body+"</w:body></w:document>",
		"word/styles.xml", `<w:styles><w:style w:styleId="Ttulo2"><w:name w:val="heading 2"/></w:style></w:styles>`,
		"word/h1.xml", paragraph("Confidential"),
		"word/h2.xml", paragraph("Confidential"),
		"word/notes.xml", `<w:footnote w:id="0"><w:p/></w:footnote><w:footnote w:id="2">`+paragraph("Before tax.")+`</w:footnote>`,
		"docProps/core.xml", `<p><dc:title>Terms</dc:title> <dcterms:modified>2026-03-04T05:06:07Z</dcterms:modified></p>`)
}

func wordBody() string {
	return `<w:p><w:pPr><w:pStyle w:val="Ttulo2"/><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Pri</w:t></w:r> <w:r><w:t>ces</w:t></w:r></w:p>
		<w:p><w:pPr><w:numPr/></w:pPr><w:del><w:r><w:delText>18</w:delText></w:r></w:del><w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom>
			<w:ins><w:r><w:t>19</w:t><w:tab/><w:t>each</w:t><w:footnoteReference w:id="2"/></w:r></w:ins></w:p>
		<w:tbl><w:tr><w:tc>` + paragraph("Noir") + paragraph("large") + `</w:tc><w:tc><w:tbl><w:tr><w:tc>` + paragraph("inner") +
		`</w:tc></w:tr></w:tbl></w:tc></w:tr></w:tbl>
		<w:p><mc:Choice><w:txbxContent>` + paragraph("Boxed") + `</w:txbxContent></mc:Choice><mc:Fallback>` + paragraph("Boxed") + `</mc:Fallback></w:p>`
}

func TestWord(t *testing.T) {
	assert.Equal(t, Document{
		Title: "Terms",
		Text:  "## Prices\n\n- 19\teach[^f2]\n\nNoir large | inner\n\nBoxed\n\nConfidential\n\n[^f2]: Before tax.",
		Date:  time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
	}, read(t, "a.docx", wordFile(wordBody())))
}

func FuzzWord(f *testing.F) { fuzz(f, parseWord, wordFile, wordBody(), "</w:tbl></w:tr></w:p>") }

func excelFile(rows string) string { return workbookOf("", "Noir", rows) }

func workbookOf(properties, shared, rows string) string {
	return zipOf(
		"_rels/.rels", relationships("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels", relationships("styles", "styles.xml", "sharedStrings", "Strings.xml", "worksheet", "1.xml", "worksheet", "/xl/2.xml"),
		"xl/workbook.xml", `<workbook><workbookPr `+properties+`/><sheet name="Notes" r:id="/xl/2.xml"/><sheet name="Sales" r:id="1.xml"/></workbook>`,
		"xl/Strings.xml", `<sst><si><t>`+shared+`</t></si><si><r><t>Am</t></r><r><t>ber</t></r><rPh><t>anbaa</t></rPh></si></sst>`,
		"xl/styles.xml", `<s><numFmts><numFmt numFmtId="164" formatCode="[$-C0A]d &quot;de&quot; mmmm"/><numFmt numFmtId="165" formatCode="0 &quot;days&quot;;[Red]0"/></numFmts>
			<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
			<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="10"/><xf numFmtId="20"/><xf numFmtId="46"/></cellXfs></s>`,
		"xl/1.xml", "<sheetData>"+rows+"</sheetData>",
		"xl/2.xml", `<row><c t="inlineStr"><is><t>Draft</t></is></c></row>`)
}

const excelRows = `<row><c r="A1" t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c><c r="XFD1" s="1"/></row><row/>
	<row><c s="1"><v>46418</v></c><c s="2"><v>46418.75</v></c><c s="3"><v>30</v></c><c s="4"><v>0.07</v></c><c s="5"><v>0.375</v></c><c s="6"><v>1.5</v></c></row>
	<row><c><f>A1</f><v>19.989999999999998</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c><f>SUM(A:A)</f><v/></c><c><v>4111111111</v></c></row>`

func TestExcel(t *testing.T) {
	assert.Equal(t, "## Notes\n\nDraft\n\n## Sales\n\nNoir |  | Amber\n2027-01-31 | 2027-01-31 18:00 | 30 | 7% | 09:00 | 36:00\n"+
		"19.99 | TRUE | #N/A | =SUM(A:A) | 4111111111", read(t, "a.xlsx", excelFile(excelRows)).Text)
	assert.Contains(t, read(t, "a.xlsx", workbookOf(`date1904="1"`, "", excelRows)).Text, "2031-02-01 18:00")
}

func FuzzExcel(f *testing.F) {
	fuzz(f, parseExcel, excelFile, excelRows, `<row><c r="ZZZZZZZZZZZZZZZ1" s="-1"><v>NaN</v></c><c t="s"><v>9</v></c></row>`)
}

func TestOfficeFilesThatAreRefused(t *testing.T) {
	const ole = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"
	assert.ErrorIs(t, refusal(t, "a.xlsx", ole+utf16(t, "EncryptedPackage")), ErrEncrypted)
	assert.ErrorIs(t, refusal(t, "a.docx", ole+utf16(t, "WordDocument")), ErrUnsupported)
	assert.ErrorContains(t, refusal(t, "a.docx", excelFile("")), "not a Word document")
	assert.ErrorContains(t, refusal(t, "a.xlsx", wordFile("")), "not an Excel workbook")
	assert.ErrorIs(t, refusal(t, "a.docx", wordFile(strings.Repeat(" ", 2*unpackFreely))), ErrTooLarge)

	repeated := "<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 200) + "</row>"
	assert.ErrorIs(t, refusal(t, "a.xlsx", workbookOf("", strings.Repeat("x", 1<<20), repeated)), ErrTooLarge)
}

func BenchmarkExcel(b *testing.B) {
	data := []byte(excelFile(strings.Repeat(excelRows, 10000)))
	for b.Loop() {
		_, err := Text(b.Context(), "a.xlsx", data)
		assert.NoError(b, err)
	}
}
