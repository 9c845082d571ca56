package assets

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/tools/setup-envtest/versions"
)

var versionPattern = regexp.MustCompile(`^v?(?P<major>1)\.(?P<minor>0|[1-9]\d{0,3})(\.(?P<patch>0|[1-9]\d{0,3}))?$`)

// Version is one Kubernetes release, 1.34.3, or any release of a minor version, 1.34.
type Version struct{ versions.PatchSelector }

func (v Version) String() string { return strings.TrimSuffix(v.PatchSelector.String(), ".*") }

// ParseVersion reads a version, with or without a leading v.
func ParseVersion(s string) (Version, error) {
	match := versionPattern.FindStringSubmatch(s)
	if match == nil {
		return Version{}, fmt.Errorf("bad Kubernetes version %q: write it as 1.34 or 1.34.3", s)
	}
	return Version{versions.PatchSelectorFromMatch(match, versionPattern)}, nil
}

// versionOf asks a Kubernetes program for its release.
func versionOf(ctx context.Context, program string) (versions.Concrete, error) {
	out, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return versions.Concrete{}, fmt.Errorf("running %s --version: %w", program, err)
	}
	v, err := version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(string(out), "Kubernetes")))
	if err != nil {
		return versions.Concrete{}, fmt.Errorf("%s is no Kubernetes program: its --version says %.80q", program, out)
	}
	return versions.Concrete{Major: int(v.Major()), Minor: int(v.Minor()), Patch: int(v.Patch())}, nil
}
