package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// A search for text would read every body. So each block of errors has a Bloom
// filter of the short runs of bytes in it, and a search reads only the blocks
// that have all the runs of its text. These numbers are part of the schema.
const (
	errorsPerBlock = 64
	filterBits     = 16
	filterSize     = 1 << filterBits / 8
)

var gramSizes = [...]int{1, 2, 3, 5}

// textIndex holds the filters that a transaction is changing, by block.
type textIndex map[int64][]byte

func (index textIndex) add(ctx context.Context, tx *Tx, seq int64, texts ...[]byte) error {
	block := seq / errorsPerBlock
	filter := index[block]
	if filter == nil {
		found, err := tx.Get(ctx, `SELECT filter FROM weir_error_text WHERE block = ?`, []any{block}, &filter)
		if err != nil {
			return err
		}
		if !found {
			filter = make([]byte, filterSize)
		}
		index[block] = filter
	}
	for _, text := range texts {
		for bit := range grams(text) {
			filter[bit/8] |= 1 << (bit % 8)
		}
	}
	return nil
}

func (index textIndex) save(ctx context.Context, tx *Tx) error {
	var rows [][]any
	for block, filter := range index {
		rows = append(rows, []any{block, filter})
	}
	return tx.Insert(ctx, `INSERT INTO weir_error_text (block, filter) VALUES {rows}
		ON CONFLICT (block) DO UPDATE SET filter = excluded.filter`, rows)
}

// grams yields a filter's bit for each run in text, whatever its case.
func grams(text []byte) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var run uint64
		for i, b := range text {
			run = run<<8 | uint64(lowerByte(b))
			for _, size := range gramSizes {
				gram := run & (1<<(8*size) - 1)
				if size <= i+1 && !yield(gram*0x9e3779b97f4a7c15>>(64-filterBits)) {
					return
				}
			}
		}
	}
}

// inBlocksWith adds the condition that an error is in a block that may contain text.
func (s *Store) inBlocksWith(ctx context.Context, c *conditions, text string) error {
	needle := lower(text)
	blocks := []string{"-1"}
	err := s.Query(ctx, `SELECT block, filter FROM weir_error_text`, nil, func(r Row) error {
		var block int64
		var filter sql.RawBytes
		if err := r.Scan(&block, &filter); err != nil {
			return err
		}
		for bit := range grams(needle) {
			if filter[bit/8]&(1<<(bit%8)) == 0 {
				return nil
			}
		}
		blocks = append(blocks, strconv.FormatInt(block, 10))
		return nil
	})
	c.add(fmt.Sprintf("e.seq / %d IN (%s)", errorsPerBlock, strings.Join(blocks, ",")))
	return err
}

// containing adds the condition that an error's cause or body contains text.
func (s *Store) containing(c *conditions, text string) {
	needle := lower(text)
	inCause := fmt.Sprintf(s.dialect.contains, "t.cause")
	inBody := fmt.Sprintf(s.dialect.contains, fmt.Sprintf(s.dialect.lower, "t.body"))
	c.add("(SELECT "+inCause+" OR "+inBody+" FROM weir_error_messages t WHERE t.seq = e.seq)", needle, needle)
}

// lower changes only ASCII, so it is the same wherever text is cut.
func lower(text string) []byte {
	lowered := []byte(text)
	for i, b := range lowered {
		lowered[i] = lowerByte(b)
	}
	return lowered
}

func lowerByte(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}
