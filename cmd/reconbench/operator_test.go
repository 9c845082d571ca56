package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const repositoryRoot = "../.."

// brief keeps the example operator's trials short, and gives it time to converge on a busy machine.
const brief = " --set greetings=4 --set operations=12 --set rate=30 --set timeout=1m --set linger=0s"

// operator is a git repository that holds the example operator, in a module below its root.
type operator struct{ root, dir string }

// newOperator commits the example's source. Its .reconbench folder is left uncommitted, so the commit is older.
func newOperator() operator {
	GinkgoHelper()
	root := GinkgoT().TempDir()
	module := filepath.Join(root, "my module")
	o := operator{root: root, dir: filepath.Join(module, "examples", "greeter")}
	Expect(os.CopyFS(o.dir, os.DirFS(filepath.Join(repositoryRoot, "examples", "greeter")))).To(Succeed())
	for _, name := range []string{"go.mod", "go.sum"} {
		writeFile(filepath.Join(module, name), readFile(filepath.Join(repositoryRoot, name)))
	}
	git(root, "init", "-b", "main")
	git(root, "add", "--", ".", ":!*/.reconbench/*")
	git(root, "commit", "-m", "Greet")
	return o
}

func (o operator) edit(file, old, replacement string) {
	GinkgoHelper()
	path := filepath.Join(o.dir, file)
	Expect(readFile(path)).To(ContainSubstring(old))
	writeFile(path, strings.Replace(readFile(path), old, replacement, 1))
}

// files returns the content of every file, those of .git included.
func (o operator) files() map[string]string {
	files := map[string]string{}
	Expect(filepath.WalkDir(o.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = readFile(path)
		}
		return err
	})).To(Succeed())
	return files
}

func git(dir string, args ...string) string {
	GinkgoHelper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
	return strings.TrimSpace(string(out))
}

func readFile(path string) string {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func writeFile(path, content string) {
	GinkgoHelper()
	Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
}
