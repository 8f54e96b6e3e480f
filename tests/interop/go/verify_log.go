// Checks a directory's checkpoint and proofs with Go's own transparency-log packages.
//
// Usage: verify_log URL KEY. It prints how many proofs held, or exits 1.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func get(path string, values ...any) []byte {
	reply := must(http.Get(os.Args[1] + fmt.Sprintf(path, values...)))
	defer reply.Body.Close()
	return must(io.ReadAll(reply.Body))
}

func proof(path string, values ...any) []tlog.Hash {
	var reply struct{ Hashes []tlog.Hash }
	check(json.Unmarshal(get(path, values...), &reply))
	return reply.Hashes
}

func main() {
	verifier := must(note.NewVerifier(os.Args[2]))
	signed := must(note.Open(get("/log/checkpoint"), note.VerifierList(verifier)))
	lines := strings.Split(signed.Text, "\n")
	size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))

	var entries struct{ Items []struct{ Leaf string } }
	check(json.Unmarshal(get("/api/v1/log/entries?limit=%d", size), &entries))
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return
	})
	for index := int64(0); index < size; index++ {
		leaf := []byte(entries.Items[index].Leaf)
		path := proof("/api/v1/log/inclusion?index=%d&size=%d", index, size)
		check(tlog.CheckRecord(path, size, root, index, tlog.RecordHash(leaf)))

		stored = append(stored, must(tlog.StoredHashes(index, leaf, reader))...)
		path = proof("/api/v1/log/consistency?first=%d&second=%d", index+1, size)
		check(tlog.CheckTree(path, size, root, index+1, must(tlog.TreeHash(index+1, reader))))
	}
	fmt.Println(2 * size)
}
