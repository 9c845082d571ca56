package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var (
	// remote matches what kustomize would download or clone. A generator's file may have a key in front.
	remote = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::)?((https?|ssh|file)://|github\.com[/:]|[a-z][-a-z0-9]*@)`)
	// pathKeys hold paths, in a kustomization or in the configuration of a built-in transformer.
	pathKeys = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesStrategicMerge", "path", "paths", "files", "env", "envs", "targetFilePath",
	}
)

// localFiles withholds a file that would make kustomize fetch something, since it has no option for that.
type localFiles struct {
	filesys.FileSystem
	filter Filter
	// refusal is kept because kustomize takes a kustomization that it cannot read for one that is absent.
	refusal error
}

func (f *localFiles) ReadFile(path string) ([]byte, error) {
	data, err := f.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = f.filter(path, data); err != nil {
		f.refusal = err
		return nil, err
	}
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	if !isKustomization && !bytes.Contains(data, []byte(konfig.BuiltinPluginApiVersion)) {
		return data, nil
	}
	if address := remoteInFile(data, isKustomization); address != "" {
		f.refusal = fmt.Errorf("%s refers to %s, and nothing is fetched: render it with `kustomize build`, and use that file", path, address)
		return nil, f.refusal
	}
	return data, nil
}

// remoteInFile leaves malformed YAML for kustomize to report.
func remoteInFile(data []byte, isKustomization bool) (address string) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); address == ""; {
		var document yaml.Node
		var content map[string]any
		if decoder.Decode(&document) != nil {
			break
		}
		_ = document.Decode(&content) // What it could decode is enough.
		if isKustomization || content["apiVersion"] == konfig.BuiltinPluginApiVersion {
			address = remoteIn("", content)
		}
	}
	return address
}

func remoteIn(key string, value any) (address string) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			address = cmp.Or(address, remoteIn(key, item))
		}
	case []any:
		for _, item := range value {
			address = cmp.Or(address, remoteIn(key, item))
		}
	case string:
		switch {
		case !slices.ContainsFunc(pathKeys, func(known string) bool { return strings.EqualFold(known, key) }):
		case remote.MatchString(value):
			return value
		default: // A transformer may be written in place of its path.
			return remoteInFile([]byte(value), false)
		}
	}
	return address
}
