package chart

import "strings"

// tidySVG names the font once, where gonum names it on every label.
func tidySVG(svg string) []byte {
	const font = "\n\t" + `style="font-family:Liberation Sans;font-variant:normal;font-weight:`
	return []byte(strings.NewReplacer(
		// Few viewers have Liberation Sans. These fonts have its widths, so the layout holds. A browser scales
		// any other until its digits are as wide.
		`<svg `, `<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" style="font-size-adjust:ch-width 0.556" `,
		font+"normal;font-style:normal;", ` style="`,
		font+"bold;font-style:normal;", ` style="font-weight:bold;`,
	).Replace(svg))
}
