// Package schemas embeds the JSON Schemas of subject, workload, gate and topology files, for `reconbench init` to write.
package schemas

import (
	"embed"
	"io/fs"
)

//go:embed *.schema.json
var files embed.FS

// Files holds them under such names as subject.schema.json.
func Files() fs.FS { return files }
