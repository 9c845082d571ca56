// Package schemas embeds the JSON Schemas of subject, workload and gate files, for `reconbench init` to write.
package schemas

import (
	"embed"
	"io/fs"
)

//go:embed *.schema.json
var files embed.FS

// Files holds subject.schema.json, workload.schema.json and gate.schema.json.
func Files() fs.FS { return files }
