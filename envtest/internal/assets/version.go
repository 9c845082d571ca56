package assets

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

var versionPattern = regexp.MustCompile(`^v?1\.(0|[1-9]\d{0,3})(\.(0|[1-9]\d{0,3}))?$`)

// Version is one Kubernetes release, "1.34.3", or any release of a minor version, "1.34".
type Version string

// ParseVersion reads a version, with or without a leading v.
func ParseVersion(s string) (Version, error) {
	if !versionPattern.MatchString(s) {
		return "", fmt.Errorf("bad Kubernetes version %q: write it as 1.34 or 1.34.3", s)
	}
	return Version(strings.TrimPrefix(s, "v")), nil
}

func (v Version) matches(release Version) bool { return v == release || v == release.minor() }

func (v Version) minor() Version {
	return Version(strings.Join(strings.Split(string(v), ".")[:2], "."))
}

// newest picks the latest stable release among the names that matches v.
func (v Version) newest(names []string) (name string, ok bool) {
	var best *version.Version
	for _, candidate := range names {
		release, err := ParseVersion(candidate)
		if err != nil || !v.matches(release) {
			continue
		}
		if parsed := version.MustParseGeneric(candidate); best == nil || best.LessThan(parsed) {
			best, name = parsed, candidate
		}
	}
	return name, best != nil
}

// versionOf asks a Kubernetes program for its release.
func versionOf(ctx context.Context, program string) (Version, error) {
	out, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("running %s --version: %w", program, err)
	}
	parsed, err := version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(string(out), "Kubernetes")))
	if err != nil {
		return "", fmt.Errorf("%s is no Kubernetes program: its --version says %.80q", program, out)
	}
	return Version(parsed.String()), nil
}
