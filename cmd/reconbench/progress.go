package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/reconbench/reconbench/bench"
)

// watch has runs show their progress and their logs on stderr, until stop is called.
func watch(runs ...*bench.Options) (stop func()) {
	shown := &progress{out: os.Stderr, terminal: isTerminal(os.Stderr), began: time.Now()}
	for _, run := range runs {
		also := run.Progress
		run.Log, run.Progress = shown, func(p bench.Progress) {
			if also != nil {
				also(p)
			}
			shown.update(p)
		}
	}
	return shown.stop
}

// progress shows where a run is. On a terminal it redraws one line, and counts down between updates. Elsewhere it
// prints a line for each step.
type progress struct {
	out      *os.File
	terminal bool

	mu sync.Mutex
	// line is what the terminal shows, which redraw keeps up to date. It is empty while there is no bar.
	line   string
	redraw *time.Timer
	began  time.Time
	filled int
}

const barWidth, sideWidth = 16, 24

// Write ends the bar to make way for a line of the log. The next update starts a new one.
func (p *progress) Write(line []byte) (int, error) {
	p.stop()
	return p.out.Write(line)
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.line != "" {
		p.redraw.Stop()
		fmt.Fprintf(p.out, "\r%*s\r", runewidth.StringWidth(p.line), "")
		p.line = ""
	}
}

func (p *progress) update(now bench.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	if now.Note != "" {
		fmt.Fprintln(p.out, now.Note)
	}
	if now.Rerun != "" {
		fmt.Fprintf(p.out, "trial %d was invalid and runs again: %s\n", now.Trial, now.Rerun)
	}
	if p.terminal {
		p.draw(now)
	} else {
		fmt.Fprintln(p.out, describeProgress(now))
	}
}

// draw shows the bar, and again each second until it is erased.
func (p *progress) draw(now bench.Progress) {
	now.Side, now.Left = runewidth.Truncate(now.Side, sideWidth, "…"), max(time.Second, now.Left)
	// The estimate can grow, but a bar that goes back reads as a fault.
	spent := time.Since(p.began)
	p.filled = max(p.filled, int(barWidth*spent.Seconds()/(spent+now.Left).Seconds()))
	p.line = fmt.Sprintf("|%-*s| %s", barWidth, strings.Repeat("█", p.filled), describeProgress(now))
	if columns, _, err := term.GetSize(int(p.out.Fd())); err == nil && columns > 1 {
		p.line = runewidth.Truncate(p.line, columns-1, "…") // A line that wraps cannot be redrawn.
	}
	fmt.Fprint(p.out, p.line)
	line := p.line
	p.redraw = time.AfterFunc(time.Second, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if now.Left -= time.Second; p.line == line {
			p.erase()
			p.draw(now)
		}
	})
}

func describeProgress(p bench.Progress) string {
	if p.Search != "" {
		return fmt.Sprintf("%s  %s of the budget left", p.Search, p.Left.Round(time.Second))
	}
	if p.Attribution {
		p.Side += " (attribution)"
	}
	format := "trial %d/%d  %s  %s  about %s left"
	if p.Plans {
		format = "%d/%d plans  %s  %s  %s of the budget left"
	} else if p.Open {
		format = "trial %d/%d+  %s  %s  %s or more left"
	}
	return fmt.Sprintf(format, p.Trial, p.Trials, p.Side, cmp.Or(p.Phase, "starting"), p.Left.Round(time.Second))
}
