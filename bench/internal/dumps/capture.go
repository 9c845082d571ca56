package dumps

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/scrape"
)

const (
	// maxSize bounds a file, both as stored and decompressed.
	maxSize = 64 << 20
	// headSize is how much of a file is searched for a sign of what it is, when it cannot be read whole.
	headSize = 64 << 10
)

// format is in order of preference.
type format int

const (
	protobuf format = iota
	grouped
	traceback
)

// capture is a profile or a scrape.
type capture struct {
	path    string
	format  format
	profile *profiles.Profile
	metrics []byte
}

// unrelatedError says why a file is not a capture at all, as against a damaged one.
type unrelatedError string

func (e unrelatedError) Error() string { return string(e) }

func truncated(detail string, args ...any) error {
	return fmt.Errorf("it is truncated: %s; capture it again", fmt.Sprintf(detail, args...))
}

func readFile(path string) (capture, error) {
	file, err := os.Open(path)
	if err != nil {
		return capture{}, err
	}
	defer file.Close()
	c, err := read(file)
	if err != nil {
		return capture{}, fmt.Errorf("%s: %w", path, err)
	}
	c.path = path
	return c, nil
}

func read(r io.Reader) (capture, error) {
	data, err := readAll(r)
	// Twice, because a pprof file is gzipped already when someone compresses it.
	for range 2 {
		if err != nil || !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
			break
		}
		data, err = gunzip(data)
	}
	head := data[:min(len(data), headSize)]
	switch {
	case err != nil && len(data) > 0 && !resemblesProtobuf(head) && !anyHeader.MatchString(decode(head)):
		return capture{}, unrelatedError(err.Error())
	case err != nil:
		return capture{}, err
	case len(data) == 0:
		return capture{}, unrelatedError("it is empty")
	case resemblesProtobuf(data):
		p, err := parseProtobuf(data)
		return capture{format: protobuf, profile: p}, err
	}
	return parseText(decode(data))
}

// readAll returns what it has read even with an error.
func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if len(data) > maxSize {
		return data, fmt.Errorf("it is over the limit of %d MiB, which holds for the decompressed size too", maxSize>>20)
	}
	return data, err
}

func gunzip(data []byte) (plain []byte, err error) {
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		plain, err = readAll(z)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return plain, truncated("its gzip stream ends early")
	case err != nil && len(plain) <= maxSize:
		return plain, fmt.Errorf("its gzip stream is damaged: %w", err)
	}
	return plain, err
}

var anyHeader = regexp.MustCompile(`(goroutine|heap) profile: |goroutine \d+ (gp=|\[)`)

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// decode gives UTF-8 with plain line ends and no colours. PowerShell writes UTF-16, with a byte order mark.
func decode(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // It replaces what it cannot decode.
	return colour.ReplaceAllString(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text), "")
}

var markup = regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|body|h1|title|\?xml)`)

func parseText(text string) (capture, error) {
	head := text[:min(len(text), headSize)]
	switch {
	case markup.MatchString(head):
		return capture{}, unrelatedError("it is an HTML page, not a profile: the server may have answered with an error or a login form")
	case strings.Contains(head, "\x00") && !anyHeader.MatchString(head):
		return capture{}, unrelatedError("it is binary data, but not a pprof file: if it went through a text pipe or PowerShell's >, save it again with curl -o")
	case strings.HasPrefix(head, "# HELP ") || strings.HasPrefix(head, "# TYPE "):
		if _, err := scrape.Parse([]byte(text)); err != nil {
			return capture{}, unrelatedError(err.Error())
		}
		return capture{metrics: []byte(text)}, nil
	}
	if p, err := ParseGrouped(text); p != nil || err != nil {
		return capture{format: grouped, profile: p}, err
	}
	if p, err := parseTraceback(text); p != nil || err != nil {
		return capture{format: traceback, profile: p}, err
	}
	first, _, _ := strings.Cut(strings.TrimSpace(head), "\n")
	return capture{}, unrelatedError(fmt.Sprintf("it is not a goroutine or heap profile: it starts with %.60q", first))
}
