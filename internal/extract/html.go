package extract

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// Page reads the HTML that a server sent from address, with absolute links. Of an
// article it keeps only the article; any other page, such as a price list, is kept whole.
func Page(ctx context.Context, address *url.URL, contentType string, data []byte) (Document, error) {
	return contain(ctx, data, func(ctx context.Context, data []byte) (Document, error) {
		root, err := decodeHTML(data, contentType)
		if err != nil {
			return Document{}, err
		}
		doc := Document{Title: titleOf(root)}
		if readability.CheckDocument(root) {
			if article, err := readability.FromDocument(root, address); err == nil && article.Node != nil {
				root = article.Node
			}
		}
		doc.Text, err = markdown(ctx, root, address.String())
		return doc, err
	})
}

func parseHTML(ctx context.Context, data []byte) (Document, error) {
	return htmlDocument(ctx, data, "")
}

func htmlDocument(ctx context.Context, data []byte, contentType string) (Document, error) {
	root, err := decodeHTML(data, contentType)
	if err != nil {
		return Document{}, err
	}
	doc := Document{Title: titleOf(root)}
	doc.Text, err = markdown(ctx, root, "")
	return doc, err
}

// decodeHTML finds the encoding as a browser does.
func decodeHTML(data []byte, contentType string) (*html.Node, error) {
	encoding, _, _ := charset.DetermineEncoding(data, contentType)
	text, err := encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, damaged(err)
	}
	root, err := html.Parse(strings.NewReader(Plain(text)))
	if err != nil {
		return nil, damaged(err)
	}
	return root, nil
}

func titleOf(root *html.Node) string {
	for _, tag := range []string{"title", "h1"} {
		for node := range root.Descendants() {
			if node.Type == html.ElementNode && node.Data == tag && node.Namespace == "" {
				return oneLine(dom.CollectText(node))
			}
		}
	}
	return ""
}

// markdown is for models and search to read, not for rendering, so nothing is escaped.
func markdown(ctx context.Context, root *html.Node, address string) (string, error) {
	c := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithListEndComment(false),
		)),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
	for _, tag := range []string{"title", "svg", "template"} {
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	c.Register.RendererFor("img", converter.TagTypeInline, renderImage, converter.PriorityEarly)
	c.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly)
	for level := 1; level <= 6; level++ {
		c.Register.RendererFor(fmt.Sprint("h", level), converter.TagTypeBlock, renderHeading, converter.PriorityEarly)
	}
	text, err := c.ConvertNode(root, converter.WithContext(ctx), converter.WithDomain(address))
	if err != nil {
		return "", damaged(err)
	}
	return entities.Replace(string(text)), nil
}

// entities undoes the escaping that the converter does even when told not to.
var entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "\u00a0", " ")

// renderImage keeps only the description: the address is a tracker or a megabyte of base64.
func renderImage(_ converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
	_, _ = w.WriteString(oneLine(dom.GetAttributeOr(node, "alt", ""))) // a buffer
	return converter.RenderSuccess
}

// renderHeading leaves a closing # as it is. The converter's own would write over the letter before it.
func renderHeading(ctx converter.Context, w converter.Writer, heading *html.Node) converter.RenderStatus {
	var content bytes.Buffer
	ctx.RenderChildNodes(ctx, &content, heading)
	if words := oneLine(content.String()); words != "" {
		level := int(heading.Data[1] - '0')
		_, _ = w.WriteString("\n\n" + strings.Repeat("#", level) + " " + words + "\n\n") // a buffer
	}
	return converter.RenderSuccess
}

// renderRow puts a row of data on one line. A row that only lays out a page, as in most
// mail, has paragraphs in its cells, and keeps them.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	var cells []string
	layout := false
	for _, cell := range dom.AllChildElements(row) {
		var content bytes.Buffer
		ctx.RenderChildNodes(ctx, &content, cell)
		text := strings.TrimSpace(content.String())
		cells, layout = append(cells, text), layout || strings.Contains(text, "\n\n")
	}
	if layout || len(cells) == 1 {
		_, _ = w.WriteString("\n\n" + strings.Join(cells, "\n\n") + "\n\n") // a buffer
	} else {
		_, _ = w.WriteString(tableRow(cells))
	}
	return converter.RenderSuccess
}
