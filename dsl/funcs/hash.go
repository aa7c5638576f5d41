package funcs

import (
	"crypto/hmac"
	"crypto/md5" // partners' checksums ask for it, and for SHA-1
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"

	"github.com/google/uuid"

	"github.com/weirflow/weir/dsl/value"
)

var hashFuncs = []*Func{
	digest("md5", "MD5", `substr(md5("abc"), 0, 16)`, `"900150983cd24fb0"`),
	digest("sha1", "SHA-1", `sha1("abc", "base64")`, `"qZk+NkcGgWq6PiVxeFDCbJzQ2J0="`),
	digest("sha256", "SHA-256", `substr(sha256("abc"), 0, 16)`, `"ba7816bf8f01cfea"`),
	digest("sha512", "SHA-512", `substr(sha512("abc"), 0, 16)`, `"ddaf35a193617aba"`),
	{
		Name: "hmac", Returns: Text,
		Params:   []Param{parsed("algorithm", algorithm), needed("key", Text), subject("text", Text), optional(parsed("encoding", digestEncoding))},
		Help:     "The HMAC of the text under a key, by `\"sha256\"`, `\"sha512\"`, `\"sha1\"` or `\"md5\"`, in `\"hex\"` unless the encoding is `\"base64\"`.",
		Examples: []Example{{`hmac("md5", "Jefe", "what do ya want for nothing?")`, `"750c783e6ab0b503eaa86e310a5db738"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			newHash, err := algorithm(a.text(0))
			if err != nil {
				return nil, err
			}
			return hashText(hmac.New(newHash, []byte(a.text(1))), a[2:])
		}),
	},
	{
		Name: "uuid", Returns: Text, Impure: true,
		Help:     "A new random UUID. A redelivered message gets another; for an id that stays the same, use `uuidv5`.",
		Examples: []Example{{`strlen(uuid()) > 0`, `true`}},
		Call:     func(w World, _ []value.Value) (value.Value, error) { return value.Text(w.NewID()), nil },
	},
	{
		Name: "uuidv5", Params: []Param{parsed("namespace", uuidNamespace), subject("name", Text)}, Returns: Text,
		Help:     "The UUID that a name always has in a namespace: `\"dns\"`, `\"url\"`, `\"oid\"`, `\"x500\"` or a UUID of your own.",
		Examples: []Example{{`uuidv5("dns", "www.example.com")`, `"2ed6657d-e927-568b-95e1-2665a8aea6a2"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			namespace, err := uuidNamespace(a.text(0))
			return value.Text(uuid.NewSHA1(namespace, []byte(a.text(1))).String()), err
		}),
	},
}

var (
	algorithms     = map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}
	algorithm      = choice(algorithms)
	digestEncoding = choice(map[string]func([]byte) string{"hex": hex.EncodeToString, "base64": base64.StdEncoding.EncodeToString})
	uuidNamespaces = map[string]uuid.UUID{"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500}
)

func digest(name, title, call, result string) *Func {
	return &Func{
		Name: name, Params: []Param{subject("text", Text), optional(parsed("encoding", digestEncoding))}, Returns: Text,
		Help:     "The " + title + " digest of the text's UTF-8, in `\"hex\"` unless the encoding is `\"base64\"`.",
		Examples: []Example{{call, result}},
		Call:     pure(func(a arguments) (value.Value, error) { return hashText(algorithms[name](), a) }),
	}
}

// hashText takes the arguments text and, optionally, encoding.
func hashText(h hash.Hash, a arguments) (value.Value, error) {
	encode, err := digestEncoding(a.textOr(1, "hex"))
	if err != nil {
		return nil, err
	}
	h.Write([]byte(a.text(0)))
	return value.Text(encode(h.Sum(nil))), nil
}

func uuidNamespace(name string) (uuid.UUID, error) {
	if known, ok := uuidNamespaces[name]; ok {
		return known, nil
	}
	namespace, err := uuid.Parse(name)
	if err != nil {
		return namespace, badArgument("the namespace must be dns, url, oid, x500 or a UUID, but it is %s", value.Quote(name))
	}
	return namespace, nil
}
