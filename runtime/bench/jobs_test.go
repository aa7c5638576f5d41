//go:build bench

package bench

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

const (
	billColumns = "(id bigint primary key, account text, name text, status text, due date, amount numeric(12, 2))"
	fillBills   = `insert into bill select i, lpad((i::bigint * 7919 %% 99999989)::text, 10, '0'), 'Customer ' || left(md5(i::text), 12),
		case when i %% 3 = 0 then 'O' else 'P' end, date '2026-01-01' + i %% 365, i %% 100000 / 100.0 from generate_series(1, %d) i`
	// mappedBills is, in SQL, what weir and Bento make of each row.
	mappedBills = "select id, 'A-' || account as account, upper(name) as name, " +
		"case status when 'O' then 'open' else 'paid' end as status, due, amount from bill order by id"

	mostJobMegabytes = 100
)

// billRows is 1,000,000, unless ROWS says otherwise.
func billRows() int {
	count, _ := strconv.Atoi(os.Getenv("ROWS"))
	return cmp.Or(count, 1_000_000)
}

// bills is a table, PostgreSQL's own CSV file of it, and a folder for jobs to work in.
type bills struct {
	t                 *testing.T
	rows              int
	url, file, folder string
}

func newBills(t *testing.T, rows int) *bills {
	dir := t.TempDir()
	b := &bills{t, rows, testserver.Postgres(t).Database(t), filepath.Join(dir, "bills.csv"), filepath.Join(dir, "files")}
	b.ask("create table bill "+billColumns, "create table loaded "+billColumns, fmt.Sprintf(fillBills, rows), "vacuum analyze bill", copyOut(b.file))
	return b
}

func copyOut(file string) string {
	return fmt.Sprintf(`\copy (%s) to '%s' csv header`, mappedBills, file)
}

func (b *bills) psql(statements ...string) *exec.Cmd {
	psql, err := testserver.Program("psql", "postgresql-client")
	must(b.t, err)
	cmd := exec.Command(psql, "-XAtv", "ON_ERROR_STOP=1", b.url)
	for _, statement := range statements {
		cmd.Args = append(cmd.Args, "-c", statement)
	}
	return cmd
}

func (b *bills) ask(statements ...string) string {
	output, err := b.psql(statements...).CombinedOutput()
	if err != nil {
		b.t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// loader is a program that moves the rows.
type loader struct {
	name    string
	command func(*bills) *exec.Cmd
	// headless is set if its file has no header line.
	headless bool
}

func weirJob(name string, args ...string) loader {
	return loader{name: name, command: func(b *bills) *exec.Cmd {
		site := b.t.TempDir() // so that each run has a store of its own
		must(b.t, os.CopyFS(site, os.DirFS(testdata(b.t, "jobs"))))
		return exec.Command(testserver.Weir(b.t), append([]string{"job", "run", "-C", site, "--var", "database=" + b.url, "--var", "folder=" + b.folder}, args...)...)
	}}
}

var (
	weirExtract = weirJob("weir", "F1-PDBEX")
	psqlExtract = loader{name: `psql \copy`, command: func(b *bills) *exec.Cmd { return b.psql(copyOut(filepath.Join(b.folder, "bills.csv"))) }}

	bentoExtract = loader{name: "Bento", headless: true, command: func(b *bills) *exec.Cmd {
		cmd := exec.Command(os.Getenv("BENTO"), "-c", testdata(b.t, "peers/bento-extract.yaml"))
		cmd.Env = append(os.Environ(), "GOGC=1000", "DATABASE="+b.url, "FOLDER="+b.folder)
		return cmd
	}}

	weirUpload   = weirJob("weir", "F1-PDUPL")
	weirTolerant = weirJob("weir, max_errors = 10", "F1-PDUPL", "--param", "max_errors=10")
	psqlUpload   = loader{name: `psql \copy`, command: func(b *bills) *exec.Cmd {
		return b.psql(fmt.Sprintf(`\copy loaded from '%s' csv header`, b.file))
	}}
)

// measure times a program from its start to its end.
func (b *bills) measure(l loader) figures {
	cmd := l.command(b)
	started, peak := time.Now(), 0
	process := testserver.Start(b.t, cmd)
	for running := true; running; {
		select {
		case <-process.Exited():
			running = false
		case <-time.After(10 * time.Millisecond):
			peak = max(peak, process.PeakMemory())
		}
	}
	elapsed := time.Since(started)
	if process.ExitCode() != 0 {
		b.t.Fatalf("%s failed:\n%s", l.name, process.Log())
	}
	return figures{rate: float64(b.rows) / elapsed.Seconds(), cpu: process.CPU().Seconds() * 1e6 / float64(b.rows), memory: float64(peak) / (1 << 20)}
}

func (b *bills) emptyFolder() {
	must(b.t, cmp.Or(os.RemoveAll(b.folder), os.Mkdir(b.folder, 0o700)))
}

func (b *bills) digest(name string, skipLine bool) string {
	file, err := os.Open(name)
	must(b.t, err)
	defer file.Close()
	content, sum := bufio.NewReader(file), sha256.New()
	if skipLine {
		_, err = content.ReadString('\n')
		must(b.t, err)
	}
	_, err = io.Copy(sum, content)
	must(b.t, err)
	return string(sum.Sum(nil))
}

func (b *bills) extract(l loader) figures {
	b.emptyFolder()
	f := b.measure(l)
	written, _ := filepath.Glob(filepath.Join(b.folder, "*"))
	if len(written) != 1 || b.digest(written[0], false) != b.digest(b.file, l.headless) {
		b.t.Fatalf("%s wrote %v, which is not PostgreSQL's own file", l.name, written)
	}
	return f
}

func (b *bills) upload(l loader) figures {
	b.emptyFolder()
	b.ask("truncate loaded", "checkpoint")
	must(b.t, os.Link(b.file, filepath.Join(b.folder, "bills.csv")))
	f := b.measure(l)
	const summary = "select count(*), sum(hashtext(r::text)) from (%s) r"
	if got, want := b.ask(fmt.Sprintf(summary, "table loaded")), b.ask(fmt.Sprintf(summary, mappedBills)); got != want {
		b.t.Fatalf("%s loaded rows whose count and hash are %s, not %s", l.name, got, want)
	}
	return f
}

// compare prints the medians of the loaders, of which weir is the first, and returns them.
func (b *bills) compare(title string, run func(loader) figures, loaders ...loader) []figures {
	runs := make([][]figures, len(loaders))
	for range rounds() {
		for i, l := range loaders {
			runs[i] = append(runs[i], run(l))
		}
	}
	table(fmt.Sprintf("%s, %d rows", title, b.rows), "Contender", "rows/s", "weir's rate as a multiple", "CPU without the server's, µs/row", "Peak memory, MB")
	medians := make([]figures, len(loaders))
	for i, l := range loaders {
		f := medianOf(runs[i])
		medians[i] = f
		fmt.Printf("| %s | %.0f | %.2f | %.2f | %.0f |\n", l.name, f.rate, medians[0].rate/f.rate, f.cpu, f.memory)
	}
	return medians
}

func TestJobExtract(t *testing.T) {
	b, loaders := newBills(t, billRows()), []loader{weirExtract, psqlExtract}
	if os.Getenv("BENTO") != "" {
		loaders = append(loaders, bentoExtract)
	}
	if results := b.compare("Extract from PostgreSQL to CSV", b.extract, loaders...); len(results) == 3 && results[0].rate < 2*results[2].rate {
		t.Error("weir is not twice as fast as Bento")
	}
}

func TestJobUpload(t *testing.T) {
	b := newBills(t, billRows())
	b.compare("Upload from CSV to PostgreSQL, in one transaction", b.upload, weirUpload, weirTolerant, psqlUpload)
}

func TestJobMemory(t *testing.T) {
	var peaks [2][2]float64
	sizes := []int{billRows(), 10 * billRows()}
	for i, rows := range sizes {
		t.Run(strconv.Itoa(rows), func(t *testing.T) {
			b := newBills(t, rows)
			peaks[i] = [2]float64{b.extract(weirExtract).memory, b.upload(weirUpload).memory}
		})
	}
	table("Peak memory of a job, MB", "Rows", "Extract", "Upload")
	for i, rows := range sizes {
		fmt.Printf("| %d | %.0f | %.0f |\n", rows, peaks[i][0], peaks[i][1])
	}
	const noise = 1.2
	for job, small := range peaks[0] {
		if large := peaks[1][job]; max(small, large) >= mostJobMegabytes || large > noise*small {
			t.Errorf("a job took %.0f MB, and %.0f MB at ten times the rows", small, large)
		}
	}
}
