package pod

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
)

// defaultCertDir is where controller-runtime looks in a Pod.
const defaultCertDir = "/tmp/k8s-webhook-server/serving-certs"

// mount is a volume at its place in the container.
type mount struct {
	path   string
	files  map[string]string // by their path in the container
	secret string
	// lacks has the ConfigMaps and Secrets that it needs and the deployment does not have.
	lacks []Ref
	// certificate says that the trial's takes its place, and used that a setting leads to it.
	certificate, used bool
}

var namesCertificate = regexp.MustCompile(`cert|tls`)

func (c *converter) readMounts() {
	for _, at := range c.Container.VolumeMounts {
		i := slices.IndexFunc(c.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == at.Name })
		if i < 0 {
			continue
		}
		m := &mount{path: path.Join("/", at.MountPath), files: map[string]string{}}
		subPath := path.Join("/", at.SubPath, expand(at.SubPathExpr, c.Env))
		for name, text := range c.volumeFiles(c.Template.Spec.Volumes[i], m) {
			if rest, inside := below(path.Join("/", name), subPath); inside {
				m.files[m.path+rest] = text
			}
		}
		// A Secret that cert-manager or the operator fills is absent or empty.
		filled := slices.ContainsFunc(slices.Collect(maps.Values(m.files)), func(text string) bool { return text != "" && text != Placeholder })
		m.certificate = m.path == defaultCertDir || m.secret != "" && !filled && subPath == "/" && namesCertificate.MatchString(m.secret+m.path)
		c.mounts = append(c.mounts, m)
	}
	c.mounts = append(c.mounts, &mount{path: defaultCertDir, certificate: true})
	slices.SortStableFunc(c.mounts, func(a, b *mount) int { return cmp.Compare(len(b.path), len(a.path)) })
}

// volumeFiles returns a volume's files by name. One that is not made of API objects is an empty folder.
func (c *converter) volumeFiles(v corev1.Volume, m *mount) map[string]string {
	files := map[string]string{}
	project := func(ref Ref, items []corev1.KeyToPath, optional *bool) {
		data, found := c.Data[ref]
		if !found && (optional == nil || !*optional) {
			m.lacks = append(m.lacks, ref)
		}
		if ref.Kind == "Secret" {
			m.secret = ref.Name
		}
		if len(items) == 0 {
			maps.Copy(files, data)
		}
		for _, item := range items {
			if text, found := data[item.Key]; found {
				files[item.Path] = text
			}
		}
	}
	downward := func(items []corev1.DownwardAPIVolumeFile) {
		for _, item := range items {
			if item.FieldRef != nil {
				files[item.Path] = c.field(item.FieldRef.FieldPath)
			} else if item.ResourceFieldRef != nil {
				files[item.Path] = c.resource(item.ResourceFieldRef)
			}
		}
	}
	switch {
	case v.ConfigMap != nil:
		project(Ref{"ConfigMap", v.ConfigMap.Name}, v.ConfigMap.Items, v.ConfigMap.Optional)
	case v.Secret != nil:
		project(Ref{"Secret", v.Secret.SecretName}, v.Secret.Items, v.Secret.Optional)
	case v.DownwardAPI != nil:
		downward(v.DownwardAPI.Items)
	case v.Projected != nil:
		for _, s := range v.Projected.Sources {
			switch {
			case s.ConfigMap != nil:
				project(Ref{"ConfigMap", s.ConfigMap.Name}, s.ConfigMap.Items, s.ConfigMap.Optional)
			case s.Secret != nil:
				project(Ref{"Secret", s.Secret.Name}, s.Secret.Items, s.Secret.Optional)
			case s.DownwardAPI != nil:
				downward(s.DownwardAPI.Items)
			}
		}
	}
	return files
}

// below returns what follows dir in a path that is dir or lies in it.
func below(name, dir string) (rest string, inside bool) {
	rest, inside = strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return rest, inside && (rest == "" || rest[0] == '/')
}

// inContainer returns the absolute path that a value may be.
func (c *converter) inContainer(value string) string {
	if path.IsAbs(value) {
		return path.Clean(value)
	}
	return path.Join("/", c.Container.WorkingDir, value)
}

// mountOf returns the mount that a value leads into. A relative path must name a file, since any word could be a folder.
func (c *converter) mountOf(value string) *mount {
	name := c.inContainer(value)
	for _, m := range c.mounts {
		_, isFile := m.files[name]
		if _, inside := below(name, m.path); isFile && value != "" || inside && path.IsAbs(value) {
			return m
		}
	}
	return nil
}

func (c *converter) holdsCertificate(dir string) {
	if m := c.mountOf(dir); m != nil && m.secret != "" {
		m.certificate, m.used = true, true
	}
}

// relocate returns a value with a path into a mount replaced by the place that the mount has in a trial.
func (c *converter) relocate(value string) string {
	m, name := c.mountOf(value), c.inContainer(value)
	if m == nil {
		// It may be the folder of files that are mounted one by one.
		for _, inner := range c.mounts {
			if _, isFile := inner.files[inner.path]; isFile && path.Dir(inner.path) == name && path.IsAbs(value) && name != "/" {
				inner.used, m = true, inner
			}
		}
	}
	if m == nil {
		return value
	}
	if strings.HasSuffix(value, "/") {
		name += "/"
	}
	if m.used = true; m.certificate {
		return variable("CertDir") + strings.TrimPrefix(name, m.path)
	}
	return variable("Files") + name
}

// writeFiles copies the mounts that a setting leads to. A config file among them can lead to more.
func (c *converter) writeFiles() {
	for done := map[*mount]bool{}; ; {
		i := slices.IndexFunc(c.mounts, func(m *mount) bool { return m.used && !m.certificate && !done[m] })
		if i < 0 {
			break
		}
		done[c.mounts[i]] = true
		c.writeMount(c.mounts[i])
	}
}

// reportMounts tells of the certificates, and of the volumes that a trial cannot stand in for.
func (c *converter) reportMounts() {
	for _, m := range c.mounts {
		if m.certificate && m.secret != "" {
			c.CertSecrets = append(c.CertSecrets, m.secret)
		}
		switch {
		case m.used, m.path == defaultCertDir:
		case m.certificate:
			if c.Webhooks && !c.Controls[WebhookCert] {
				c.note("No flag or variable leads to the certificate at %s. If the operator reads that path, give it {{.CertDir}} instead.", m.path)
			}
		case len(m.files)+len(m.lacks) > 0:
			c.note("Left out the volume at %s, because no flag or variable leads to it. If the operator reads that path, give it a flag, and add the content to files.", m.path)
		}
	}
}

func (c *converter) writeMount(m *mount) {
	for _, ref := range m.lacks {
		c.lookUp(ref, nil)
	}
	if len(m.files) == 0 {
		c.Files[path.Join(m.path, ".keep")[1:]] = "" // for the sake of the folder
	}
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		if text := m.files[name]; utf8.ValidString(text) && filepath.IsLocal(name[1:]) {
			c.Files[name[1:]] = c.adaptFile(name, text)
		} else {
			c.note("Left out %s, which is not text.", name)
		}
	}
}
