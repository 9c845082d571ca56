package pod

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Mount is a volume at its place in the container.
type Mount struct {
	Path string
	// Files has the content by the path in the container, which is Path itself for a file that is mounted alone.
	Files map[string]string
	// Sources are the ConfigMaps and Secrets that it shows, whether or not they exist.
	Sources []Ref
}

// Mounts returns the container's volumes. One that is not made of API objects is an empty folder.
func (c Container) Mounts() (mounts []Mount) {
	for _, at := range c.VolumeMounts {
		i := slices.IndexFunc(c.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == at.Name })
		if i < 0 {
			continue
		}
		files, sources := c.content(c.Pod.Spec.Volumes[i])
		m := Mount{Path: path.Join("/", at.MountPath), Files: map[string]string{}, Sources: sources}
		subPath := path.Join("/", at.SubPath, expand(at.SubPathExpr, c.Variables()))
		for name, text := range files {
			if rest, inside := below(path.Join("/", name), subPath); inside {
				m.Files[m.Path+rest] = text
			}
		}
		mounts = append(mounts, m)
	}
	return mounts
}

func (c Container) content(v corev1.Volume) (files map[string]string, sources []Ref) {
	files = map[string]string{}
	project := func(ref Ref, items []corev1.KeyToPath) {
		if sources = append(sources, ref); len(items) == 0 {
			maps.Copy(files, c.Data[ref])
		}
		for _, item := range items {
			if text, found := c.Data[ref][item.Key]; found {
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
		project(Ref{ConfigMap, v.ConfigMap.Name}, v.ConfigMap.Items)
	case v.Secret != nil:
		project(Ref{Secret, v.Secret.SecretName}, v.Secret.Items)
	case v.DownwardAPI != nil:
		downward(v.DownwardAPI.Items)
	case v.Projected != nil:
		for _, s := range v.Projected.Sources {
			switch {
			case s.ConfigMap != nil:
				project(Ref{ConfigMap, s.ConfigMap.Name}, s.ConfigMap.Items)
			case s.Secret != nil:
				project(Ref{Secret, s.Secret.Name}, s.Secret.Items)
			case s.DownwardAPI != nil:
				downward(s.DownwardAPI.Items)
			case s.ServiceAccountToken != nil:
				files[s.ServiceAccountToken.Path] = c.Token
			}
		}
	}
	return files, sources
}

// below returns what follows dir in a path that is dir or lies in it.
func below(name, dir string) (rest string, inside bool) {
	rest, inside = strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return rest, inside && (rest == "" || rest[0] == '/')
}

// mounts reports whether an absolute path leads into a volume.
func (c Container) mounts(name string) bool {
	return slices.ContainsFunc(c.VolumeMounts, func(at corev1.VolumeMount) bool {
		_, inside := below(path.Clean(name), path.Join("/", at.MountPath))
		return inside
	})
}

var (
	absolutePath     = regexp.MustCompile(`(^|[\s="',\[])(/[\w./-]+)`)
	namesCertificate = regexp.MustCompile(`cert|tls`)
)

// Relocate returns a text in which each path into a volume starts at another root. An empty root changes nothing.
func (c Container) Relocate(text, root string) string {
	return absolutePath.ReplaceAllStringFunc(text, func(match string) string {
		before, name, _ := strings.Cut(match, "/")
		// It may also be the folder of files that are mounted one by one.
		holdsFile := slices.ContainsFunc(c.VolumeMounts, func(at corev1.VolumeMount) bool {
			return at.SubPath != "" && path.Dir(at.MountPath) == path.Clean("/"+name)
		})
		if !holdsFile && !c.mounts("/"+name) {
			return match
		}
		return before + root + "/" + name
	})
}

// Certificates returns the mounted Secrets that are for a server's certificate. Where cert-manager or the operator is
// to fill one, only its name or its path shows that.
func (c Container) Certificates() (secrets []Ref) {
	for _, m := range c.Mounts() {
		for _, ref := range m.Sources {
			_, hasKey := c.Data[ref][corev1.TLSPrivateKeyKey]
			if ref.Kind == Secret && (hasKey || len(c.Data[ref]) == 0 && namesCertificate.MatchString(ref.Name+m.Path)) {
				secrets = append(secrets, ref)
			}
		}
	}
	return secrets
}
