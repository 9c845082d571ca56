package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/reconbench/reconbench/bench"
)

// progress shows where a run is.
type progress interface {
	update(bench.Progress)
	stop()
}

func newProgress(out *os.File) progress {
	if !isTerminal(out) {
		return progressLines{out}
	}
	return newProgressBar(out)
}

// progressLines prints a line for each step, for logs.
type progressLines struct{ out io.Writer }

func (l progressLines) update(p bench.Progress) {
	printNotes(l.out, p)
	_, _ = fmt.Fprintln(l.out, describeProgress(p, p.Side, p.Left))
}

func (progressLines) stop() {}

func printNotes(out io.Writer, p bench.Progress) {
	if p.Note != "" {
		_, _ = fmt.Fprintln(out, p.Note)
	}
	if p.Rerun != "" {
		_, _ = fmt.Fprintf(out, "trial %d was invalid and runs again: %s\n", p.Trial, p.Rerun)
	}
}

func describeProgress(p bench.Progress, side string, left time.Duration) string {
	stage := p.Phase
	if stage == "" {
		stage = "starting"
	}
	if p.Attribution {
		side += " (attribution)"
	}
	if p.Plans {
		return fmt.Sprintf("%d/%d plans  %s  %s  %s of the budget left", p.Trial, p.Trials, side, stage, left.Round(time.Second))
	}
	if p.Open {
		return fmt.Sprintf("trial %d/%d+  %s  %s  %s or more left", p.Trial, p.Trials, side, stage, left.Round(time.Second))
	}
	return fmt.Sprintf("trial %d/%d  %s  %s  about %s left", p.Trial, p.Trials, side, stage, left.Round(time.Second))
}

// progressBar redraws one line of a terminal, and counts down between updates.
type progressBar struct {
	out     *os.File
	updates chan bench.Progress
	done    chan struct{}
}

func newProgressBar(out *os.File) *progressBar {
	b := &progressBar{out: out, updates: make(chan bench.Progress), done: make(chan struct{})}
	go b.draw()
	return b
}

func (b *progressBar) update(p bench.Progress) { b.updates <- p }

func (b *progressBar) stop() {
	close(b.updates)
	<-b.done
}

func (b *progressBar) draw() {
	defer close(b.done)
	current, running := <-b.updates
	if !running {
		return
	}
	printNotes(b.out, current)
	const steps, barWidth, sideWidth = 1000, 16, 24
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(b.out), progressbar.OptionSetWidth(barWidth),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
		progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetRenderBlankState(true))
	defer func() { _ = bar.Clear() }()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()

	began, updated, filled := time.Now(), time.Now(), 0
	for running {
		left := max(time.Second, current.Left-time.Since(updated))
		// The estimate can grow, but a bar that goes back reads as a fault.
		filled = max(filled, int(steps*time.Since(began)/(time.Since(began)+left)))
		text := describeProgress(current, runewidth.Truncate(current.Side, sideWidth, "…"), left)
		if columns, _, err := term.GetSize(int(b.out.Fd())); err == nil && columns > 0 {
			// A line that wraps cannot be redrawn.
			text = runewidth.Truncate(text, max(1, columns-barWidth-11), "…")
		}
		bar.Describe(text)
		_ = bar.Set(min(filled, steps-1))

		select {
		case <-ticker.C:
		case current, running = <-b.updates:
			updated = time.Now()
			if current.Rerun != "" || current.Note != "" {
				_ = bar.Clear()
				printNotes(b.out, current)
			}
		}
	}
}
