// Package partition gathers the items of a slice that share a key.
package partition

import "github.com/reconbench/reconbench/internal/lists"

// By is [lists.GroupBy].
func By[T any, K comparable](items []T, key func(T) K) [][]T { return lists.GroupBy(items, key) }
