package doc

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"path"
	"strings"
)

// image holds a chart and its data, for the page's script to offer as files. The script draws the PNG from the SVG,
// since the PNGs would triple the page's size.
func (p *page) image(i Image) {
	stem := strings.TrimSuffix(i.Path, path.Ext(i.Path))
	p.write("<figure", attribute("data-name", path.Base(stem)), attribute("data-csv", packed(p.files[stem+".csv"])), ">")
	// As an image, an SVG shares no id or style with the page, and runs nothing.
	p.write(`<div class="scroll"><img alt="`, escapeHTML(i.Description), `" src="data:image/svg+xml;base64,`,
		base64.StdEncoding.EncodeToString(p.files[i.Path]), "\"></div></figure>\n")
}

// packed is gzip in base64, or empty for no data.
func packed(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // A buffer takes any write.
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(out.Bytes())
}
