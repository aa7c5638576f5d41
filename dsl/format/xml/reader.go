package xml

import (
	"io"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

// lookahead is more than the parser ever looks past its position.
const lookahead = 16

// reader runs the parser over a window that moves along a file. Each step of
// it reads a tag, a text or a record, and is repeated on a longer window if it
// came near the window's end.
type reader struct {
	file         io.Reader
	root, record value.Selector

	parser      parser
	started     bool
	exhausted   bool // the window reaches the file's end
	ancestors   []ancestor
	tag         value.Node // the last start tag
	recordNodes int        // of the last record, and so probably of the next
	err         error      // final
}

// ancestor is an element that is open around the records.
type ancestor struct {
	name     string
	mark     int
	declared *value.Node // every declaration in scope inside it, innermost first
}

func (r *reader) Next() (format.Record, error) {
	for r.err == nil {
		var record format.Record
		if record, r.err = r.advance(); r.err == nil && record.Value != nil {
			return record, nil
		}
	}
	return format.Record{}, r.err
}

// advance reads past the next tag or record.
func (r *reader) advance() (record format.Record, err error) {
	p := &r.parser
	switch {
	case !r.started:
		r.started, p.origin = true, input.Start
		if r.file, err = input.Open(r.file, detectCharset); err == nil {
			err = r.step(p.prolog)
		}
	case len(r.ancestors) == 0:
		if err = r.step(p.epilog); err == nil {
			err = io.EOF
		}
	default:
		parent := r.ancestors[len(r.ancestors)-1]
		err = r.step(func() error { _, err := p.text(parent.name); return err })
		if err == nil && p.at("</") {
			err = r.step(func() error { return p.endTag(parent.name) })
			p.scope.restore(parent.mark)
			r.ancestors = r.ancestors[:len(r.ancestors)-1]
			return record, err
		}
	}
	if err != nil {
		return record, err
	}
	return r.element()
}

// element reads all of a record, or the start tag of any other element.
func (r *reader) element() (record format.Record, err error) {
	p := &r.parser
	opened := ancestor{mark: p.scope.mark()}
	if len(r.ancestors) > 0 {
		opened.declared = r.ancestors[len(r.ancestors)-1].declared
	}
	var document *value.Node
	var empty bool
	tag, line := &r.tag, p.origin.Line
	err = r.step(func() (err error) {
		*tag = value.Node{}
		if opened.name, empty, err = p.startTag(tag); err != nil || !r.isRecord(tag) {
			return err
		}
		r.rewind(opened.mark)
		p.expect = r.recordNodes
		document, err = p.document()
		return err
	})
	switch {
	case err != nil:
		return record, err
	case len(r.ancestors) == 0 && r.root.Key != "" && !r.root.Matches(tag):
		_, err = value.Select(&value.Node{Kind: value.Document, First: tag}, &r.root)
	case r.isRecord(tag):
		document.Attr, r.recordNodes = opened.declared, p.nodes
		record = format.Record{Value: document, Line: line}
	case empty:
		p.scope.restore(opened.mark)
	default:
		for a := tag.Attr; a != nil; a = a.Next {
			if a.Kind == value.Declaration {
				opened.declared = &value.Node{Kind: a.Kind, Local: a.Local, Space: a.Space, Next: opened.declared}
			}
		}
		r.ancestors = append(r.ancestors, opened)
	}
	return record, err
}

func (r *reader) isRecord(tag *value.Node) bool {
	if r.record.Key == "" {
		return len(r.ancestors) == 1
	}
	return r.record.Matches(tag) && (len(r.ancestors) > 0 || r.root.Key == "")
}

// step runs read until the window's end had no part in its outcome, and then
// moves the window's start past what was read.
func (r *reader) step(read func() error) error {
	p := &r.parser
	for mark := p.scope.mark(); ; {
		r.rewind(mark)
		if err := read(); r.exhausted || p.pos+lookahead < len(p.src) {
			p.origin, p.src, p.pos = p.origin.After(p.src[:p.pos]), p.src[p.pos:], 0
			return err
		}
		if err := r.extend(); err != nil {
			return err
		}
	}
}

// rewind returns to the window's start. It drops the slab, since records that
// shared one would keep each other, and so the whole file, in memory.
func (r *reader) rewind(mark int) {
	p := &r.parser
	p.scope.restore(mark)
	p.pos, p.depth, p.decoded = 0, len(r.ancestors), nil
	p.slab, p.used, p.nodes, p.expect = nil, 0, 0, 0
}

// extend at least doubles the window, in new memory: records point into the old.
func (r *reader) extend() error {
	p := &r.parser
	if len(p.src) > format.MaxSize {
		p.pos = 0
		return p.tooLarge("what starts here is larger than a record's limit of %d MB", format.MaxSize>>20)
	}
	window := make([]byte, min(max(2*len(p.src), input.BufferSize), format.MaxSize+2*lookahead))
	filled := copy(window, p.src)
	for filled < len(window) && !r.exhausted {
		n, err := r.file.Read(window[filled:])
		if filled, r.exhausted = filled+n, err == io.EOF; err != nil && !r.exhausted {
			return err
		}
	}
	p.src = input.View(window[:filled])
	return nil
}
