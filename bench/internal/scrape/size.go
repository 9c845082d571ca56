package scrape

import "bytes"

// Dear is the number of series from which one scrape can cost a subject more than a phase's work.
const Dear = 10_000

// CountSeries counts a page's series as Prometheus would, each bucket of a histogram included.
func CountSeries(text []byte) int {
	count := 0
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			count++
		}
	}
	return count
}
