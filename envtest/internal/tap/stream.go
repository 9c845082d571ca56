package tap

import (
	"bytes"
	"context"
	"io"
	"time"
)

// maxHeldChunks bounds a delayed watch's memory. Beyond it the apiserver is made to wait.
const maxHeldChunks = 4096

// chunk is a piece of a watch as it arrived, or its end.
type chunk struct {
	data []byte
	err  error
	due  time.Time
}

// stream passes on a watch's bytes in order, each after the delay that was in force when it arrived.
// So a delay shifts the events in time and does not slow their rate.
type stream struct {
	ctx     context.Context
	cancel  context.CancelFunc
	chunks  chan *chunk
	head    *chunk
	body    io.ReadCloser
	scope   scope
	watches *watches
}

func (w *watches) open(ctx context.Context, of scope, body io.ReadCloser, delay func() time.Duration) io.ReadCloser {
	s := &stream{chunks: make(chan *chunk, maxHeldChunks), body: body, scope: of, watches: w}
	s.ctx, s.cancel = context.WithCancel(ctx)
	go s.fill(delay)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.streams.Insert(s)
	if decrement(w.closed, of) {
		w.notify()
	}
	return s
}

func (s *stream) fill(delay func() time.Duration) {
	buffer := make([]byte, bufferSize)
	for {
		n, err := s.body.Read(buffer)
		select {
		case s.chunks <- &chunk{bytes.Clone(buffer[:n]), err, time.Now().Add(delay())}:
		case <-s.ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// Read ends a dropped watch without what was still held; the client resumes from the last event it got.
func (s *stream) Read(p []byte) (int, error) {
	if s.head == nil {
		select {
		case s.head = <-s.chunks:
		case <-s.ctx.Done():
			return 0, io.EOF
		}
	}
	if !pause(s.ctx, time.Until(s.head.due)) || !s.watches.await(s.ctx, func() bool { return !s.watches.isHeld(s.scope) }) {
		return 0, io.EOF
	}
	head := s.head
	n := copy(p, head.data)
	if head.data = head.data[n:]; len(head.data) > 0 {
		return n, nil
	}
	if head.err == nil {
		s.head = nil
	}
	return n, head.err
}

// end needs the lock of the watches.
func (s *stream) end() {
	s.cancel()
	s.watches.streams.Delete(s)
}

func (s *stream) Close() error {
	s.watches.mu.Lock()
	s.end()
	s.watches.mu.Unlock()
	return s.body.Close()
}
