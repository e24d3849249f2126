package bounded

import (
	"context"
	"reflect"
)

// Work is counted in bytes handled, so that equal input fails equally on any machine.
const (
	nodeSize = 16
	stepCost = 256

	maxOutput     = 512 << 10
	maxValue      = 1 << 20
	maxDepth      = 100
	maxRenderWork = 32 << 20
	maxTotalWork  = 8 * maxRenderWork
	maxKept       = 16 << 20
)

// LimitError says which bound was passed.
type LimitError string

func (e LimitError) Error() string { return string(e) }

const (
	errOutput     LimitError = "the template prints more than 512 KiB"
	errValue      LimitError = "a value is larger than 1 MiB, nests more than 100 deep, or contains itself"
	errDepth      LimitError = "templates call each other more than 100 deep"
	errRenderWork LimitError = "the template does too much work: it loops too long or handles too much data"
	errTotalWork  LimitError = "the templates together do too much work"
	errKept       LimitError = "the patches together add more than 16 MiB"
	errStopped    LimitError = "the templates ran out of time"
)

// Budget bounds all the work for one Cluster. It is not safe for concurrent use.
type Budget struct {
	done       <-chan struct{}
	work, kept float64
}

// NewBudget returns a full budget, which also ends with ctx.
func NewBudget(ctx context.Context) *Budget { return &Budget{done: ctx.Done()} }

func (b *Budget) spend(work float64) error {
	if b.work += work; b.work > maxTotalWork {
		return errTotalWork
	}
	select {
	case <-b.done:
		return errStopped
	default:
		return nil
	}
}

// Keep accounts for a value that is about to be copied into an object.
func (b *Budget) Keep(value any) error {
	size := sizeOf(value)
	if size > maxValue {
		return errValue
	}
	if b.kept += float64(size); b.kept > maxKept {
		return errKept
	}
	return b.spend(0)
}

// sizeOf is about the bytes that a value takes when it is written out. It gives up just past maxValue.
func sizeOf(value any) int { return addSize(0, value, 0) }

func addSize(size int, value any, depth int) int {
	if size += nodeSize; size > maxValue || depth > maxDepth {
		return maxValue + 1
	}
	switch value := value.(type) {
	case nil, bool, int, int64, float64:
	case string:
		size += len(value)
	case map[string]any:
		for key, field := range value {
			size = addSize(size+len(key), field, depth+1)
		}
	case []any:
		for _, element := range value {
			size = addSize(size, element, depth+1)
		}
	default:
		size = addTypedSize(size, reflect.ValueOf(value), depth)
	}
	return min(size, maxValue+1)
}

// addTypedSize covers what only functions return, such as []string and versions.
func addTypedSize(size int, value reflect.Value, depth int) int {
	switch value.Kind() {
	case reflect.Slice, reflect.Map:
		for _, element := range value.Seq2() {
			if size = addSize(size, element.Interface(), depth+1); size > maxValue {
				break
			}
		}
	case reflect.Pointer, reflect.Struct:
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
			break
		}
		for _, field := range value.Fields() {
			if field.Kind() == reflect.String {
				size += field.Len()
			}
		}
	}
	return size
}
