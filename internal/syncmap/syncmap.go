// Package syncmap provides a typed map that is safe for concurrent use.
package syncmap

import (
	"maps"
	"sync"
)

// Map is ready to use at its zero value.
type Map[K comparable, V any] struct {
	mu    sync.Mutex
	items map[K]V
}

// Get returns the value of a key.
func (m *Map[K, V]) Get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.items[key]
	return value, ok
}

// Set stores the value of a key.
func (m *Map[K, V]) Set(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set(key, value)
}

// Add stores the value unless the key has one. It returns the value now held, and whether that is the one given.
func (m *Map[K, V]) Add(key K, value V) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if held, ok := m.items[key]; ok {
		return held, false
	}
	m.set(key, value)
	return value, true
}

// Update changes the value of a key, if it has one.
func (m *Map[K, V]) Update(key K, change func(*V)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.items[key]; ok {
		change(&value)
		m.items[key] = value
	}
}

// Take removes a key and returns the value it had.
func (m *Map[K, V]) Take(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.items[key]
	delete(m.items, key)
	return value, ok
}

// Snapshot returns a copy of the contents.
func (m *Map[K, V]) Snapshot() map[K]V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.items)
}

func (m *Map[K, V]) set(key K, value V) {
	if m.items == nil {
		m.items = map[K]V{}
	}
	m.items[key] = value
}
