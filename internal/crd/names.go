package crd

import (
	"regexp"
	"strings"
)

var scaleKey = regexp.MustCompile(`^(replicas|replicaCount|size|clusterSize|instances|members|nodes|shards|parallelism)$`)

// IsScale reports whether a number of this name seems to count Pods.
func IsScale(key string) bool { return scaleKey.MatchString(key) }

// KindNamedBy guesses from the end of a field's path which built-in kind it refers to, if any.
func KindNamedBy(path []string) string {
	end := strings.ToLower(strings.Join(path[max(0, len(path)-2):], "."))
	for _, hint := range [][2]string{{"secret", "Secret"}, {"configmap", "ConfigMap"}, {"claimname", "PersistentVolumeClaim"}, {"serviceaccount", "ServiceAccount"}} {
		if strings.Contains(end, hint[0]) {
			return hint[1]
		}
	}
	return ""
}

var (
	domainKey = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+/[a-zA-Z]([\w.-]{1,61})\w$`)
	commonKey = regexp.MustCompile(`^((app|kubectl|deployment|topology|pod-security)\.)?(kubernetes\.io|(meta\.)?helm\.sh|prometheus\.io)/`)
)

// IsCommonMark reports whether a label or an annotation is meant for no controller in particular.
func IsCommonMark(key string) bool { return commonKey.MatchString(key) }

// IsMark reports whether a text may be a label or an annotation that some controller looks for.
func IsMark(text string) bool { return domainKey.MatchString(text) && !IsCommonMark(text) }
