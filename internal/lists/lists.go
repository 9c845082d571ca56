// Package lists has what package slices lacks.
package lists

import (
	"reflect"
	"slices"
)

// Map returns what convert makes of each item. That is never nil, so JSON has it as a list.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// TryMap is [Map] for a conversion that can fail. It stops at the first error.
func TryMap[T, U any](items []T, convert func(T) (U, error)) (_ []U, err error) {
	converted := make([]U, len(items))
	for i, item := range items {
		if converted[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// Filter returns a new list of the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or else the zero value.
func Find[T any](items []T, matches func(T) bool) (first T, found bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return first, false
}

// Sum adds up an amount of each item.
func Sum[T any, N ~int | ~int32 | ~int64 | ~float64](items []T, amount func(T) N) (total N) {
	for _, item := range items {
		total += amount(item)
	}
	return total
}

// Max returns the largest amount of any item, and at least 0.
func Max[T any, N ~int | ~int64 | ~float64](items []T, amount func(T) N) (largest N) {
	for _, item := range items {
		largest = max(largest, amount(item))
	}
	return largest
}

// AppendNew appends an item unless the list has it.
func AppendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// First returns at most n items.
func First[T any](items []T, n int) []T { return items[:min(n, len(items))] }

// GroupBy gathers the items that share a key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// Without returns the items that equal none of some others in depth.
func Without[T any](items, others []T) []T {
	return Filter(items, func(item T) bool {
		return !slices.ContainsFunc(others, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}

// With sets an entry of a map, which it makes if that is nil, as append does for a list.
func With[K comparable, V any](m map[K]V, key K, entry V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = entry
	return m
}
