package scaffold

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// words matches a path with one of these words in the name of a folder or file.
func words(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[/_.-])(` + alternatives + `)($|[/_.-])`)
}

var (
	forTests   = words(`tests?|testdata|testing|e2e|fixtures?|hack|integration`)
	forReaders = words(`examples?|samples?|docs?|demos?|site`)
	// These hold copies, which may be out of date, and what belongs to others.
	forRelease = words(`charts?|helm|dist|bundle|olm|releases?|third.?party|external`)
)

// unlikeliness says how far a path is from where a project keeps the source of its manifests and its program.
func unlikeliness(project, name string) int {
	rel, score := relative(project, name), 0
	if yamlfile.IsManifestName(rel) {
		rel = path.Dir(rel) // A file is often named for its API group, such as example.com.
	}
	switch {
	case forTests.MatchString(rel):
		score = exampleScore + 2
	case forReaders.MatchString(rel):
		score = exampleScore
	case forRelease.MatchString(rel):
		score = 2
	}
	if !within(name, project) {
		score++
	}
	return score
}

// exampleScore is the unlikeliness of examples. That of tests is higher.
const exampleScore = 4

// comparePaths puts the likelier path first, then one in config, then the shorter.
func comparePaths(project, a, b string) int {
	return cmp.Or(
		cmp.Compare(unlikeliness(project, a), unlikeliness(project, b)),
		preferring(within(relative(project, a), "config"), within(relative(project, b), "config")),
		cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")),
		cmp.Compare(a, b))
}

// preferring orders what has a quality before what lacks it.
func preferring(a, b bool) int { return cmp.Compare(count(b), count(a)) }

func count(qualities ...bool) int {
	return len(lists.Filter(qualities, func(has bool) bool { return has }))
}
