#include "spec/solver/manifest.h"
#include "spec/solver/outside_files.h"
#include "tests/system/records/project.h"

namespace tunefarm::test {

TEST_CASE("an edited kernel replaces every record of the old one, however slow it is") {
  Desk desk;
  const Project before{.problems = R"(["map n=100", "map n=256"])"};
  const Project after{.kernel = "slowly(3 * x[i])", .reference = "3 * x[i]", .preamble = slowly};
  desk.ship(before);
  fs::copy(desk.db, desk.folder() / "old");
  REQUIRE(desk.run({"release", "create", "v1"}).status == 0);
  desk.ship(after);
  const std::vector<Record> edited = Desk::records_in(desk.db);
  REQUIRE(Desk::problems_in(desk.db) == "map n=256");

  REQUIRE(desk.table({"release", "create", "v2", "--base", "v1"}).at(0).at("records") == "1");
  const fs::path out = desk.folder() / "out";
  for (Arguments command :
       {Arguments{"export", "--all"}, {"export", "--release", "v2"}, {"db", "merge", desk.folder() / "old", desk.db}}) {
    INFO(command.at(1));
    command.insert(command.end(), {"--out", out});
    fs::remove_all(out);
    REQUIRE(desk.run(command).status == 0);
    CHECK(Desk::records_in(out) == edited);
  }

  for (const auto& [option, older] : {std::pair{"--release", "v1"}, {"--campaign", "1"}}) {
    CHECK_CONTAINS(desk.run({"export", option, older, "--out", desk.db}).err, "records of a newer version of Map");
    CHECK(Desk::records_in(desk.db) == edited);
  }
}

TEST_CASE("solvers of two primitives may have one id") {
  Desk desk;
  desk.ship({});
  desk.ship({.folder = "two",
             .primitive = "quad",
             .kernel = "4 * x[i]",
             .reference = "4 * x[i]",
             .problems = R"(["quad n=8"])"});
  CHECK(Desk::problems_in(desk.db) == "map n=256, quad n=8");
  for (const char* problem : {"map n=100", "quad n=100"}) CHECK(desk.answer(problem) == "Map 16 default");
  CHECK(desk.table({"release", "create", "v1", "--campaign", "1", "--campaign", "2"}).at(0).at("records") == "2");
  REQUIRE(desk.run({"export", "--all", "--out", desk.folder() / "all"}).status == 0);
  CHECK(Desk::records_in(desk.folder() / "all") == Desk::records_in(desk.db));
}

TEST_CASE("another project's solver is no edit, though it comes from another store or the first project is gone") {
  Desk desk;
  const Project theirs{.folder = "two", .kernel = "5 * x[i]", .reference = "5 * x[i]"};
  desk.ship({});
  const std::vector<Record> shipped = Desk::records_in(desk.db);
  fs::remove_all(desk.folder() / "one");
  const Database elsewhere;
  for (const std::string& store : {elsewhere.url(), desk.store_url()}) {
    CHECK_CONTAINS(desk.tune(theirs, {"--db", store, "--out", desk.db}).err, "another project's Map");
  }
  REQUIRE(desk.tune(theirs, {"--out", desk.folder() / "theirs"}).status == 0);
  for (const fs::path& out : {desk.db, desk.folder() / "both"}) {
    Arguments merge{"db", "merge", desk.folder() / "theirs", "--out", out};
    if (out != desk.db) merge.push_back(desk.db);
    CHECK_CONTAINS(desk.run(merge).err, "another project's Map");
  }
  CHECK(Desk::records_in(desk.db) == shipped);

  // The same kernel with another reference is an edit, wherever it is.
  desk.ship({.folder = "moved", .reference = "x[i] + x[i]", .problems = R"(["map n=8"])"});
  CHECK(Desk::problems_in(desk.db) == "map n=8");
}

TEST_CASE("two projects with one primitive's name never get each other's kernel") {
  const std::string id = GENERATE("Map", "Other");
  Desk desk;
  const Project ours;
  const Project theirs{.folder = "two", .id = id, .kernel = "5 * x[i]", .reference = "5 * x[i]"};
  desk.ship(ours);
  const std::vector<Record> shipped = Desk::records_in(desk.db);
  const Result refused = desk.tune(theirs, {"--out", desk.db});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "another project's Map");
  CHECK(Desk::records_in(desk.db) == shipped);
  CHECK_CONTAINS(desk.answer("map n=256", {"--manifest", theirs.write(desk.folder())}), "its record is passed over");

  REQUIRE(desk.tune(theirs).status == 0);
  const std::vector<Row> current = desk.table({"best", "--all"});
  REQUIRE(current.size() == 2);
  for (const Row& row : current) CHECK(row.at("stale").empty());
  const Result mixed = desk.run({"export", "--all", "--out", desk.folder() / "all"});
  CHECK(mixed.status == 2);
  CHECK_CONTAINS(mixed.err, "two projects in the store define 'map' differently");
  CHECK(desk.run({"release", "create", "v1", "--campaign", "1", "--campaign", "2"}).status == 2);
}

TEST_CASE("two T1 files with one kernel name and equal sizes each keep their record") {
  Desk desk;
  for (const char* name : {"one", "two"}) {
    fs::copy(source_path("examples/t1"), desk.folder() / name);
    const fs::path file = desk.folder() / name / "smooth.json";
    std::string text = read_file(file, 1 << 20);
    // With nothing to check against, only the source tells the two apart.
    const std::size_t reference = text.find("\"ReferenceArguments\"");
    write_file(file, text.substr(0, text.rfind(',', reference)) + "}}");
    const fs::path source = desk.folder() / name / "smooth.cu";
    write_file(source, fmt::format("{}\n__device__ int {};\n", read_file(source, 1 << 20), name));
    REQUIRE(desk.tune(file, {"--max-configs", "1"}).status == 0);
  }
  const std::vector<Row> current = desk.table({"best", "--all"});
  REQUIRE(current.size() == 2);
  for (const Row& row : current) CHECK(row.at("stale").empty());
}

TEST_CASE("an edit to a header is seen, however the compiler finds it") {
  Desk desk;
  const fs::path headers = desk.folder() / "headers";
  fs::create_directories(headers / "deep");
  write_file(headers / "factor.h", "#include \"deep/inner.h\"\n");
  Project project{.kernel = "FACTOR * x[i]", .blocks = "[16]"};
  const std::string way = GENERATE("-I", "CPATH", "a macro", "a path in a macro");
  INFO(way);
  project.preamble = way == "a macro" ? "#define H <factor.h>\n#include H" : "#include <factor.h>";
  if (way == "a path in a macro") {
    project.preamble = fmt::format("#define H \"{}/factor.h\"\n#include H", headers.string());
  } else if (way == "CPATH") {
    desk.environment.push_back("CPATH=" + headers.string());
  } else {
    project.keys = fmt::format(R"(options = ["-I{}"])", headers.string());
  }
  write_file(headers / "deep/inner.h", "#define FACTOR 2\n");
  desk.ship(project);
  const Arguments manifest{"--manifest", project.write(desk.folder())};
  CHECK(desk.answer("map n=256", manifest) == "Map 16 system");

  write_file(headers / "deep/inner.h", "#define FACTOR 3\n");
  CHECK_CONTAINS(desk.answer("map n=256", manifest), "another version of Map");
  const Result compared =
      desk.run({"compare", desk.folder() / "one/campaign.toml", "--against", desk.db, "--backend", "host", "--csv"});
  CHECK(parse_csv(compared.out).at(0).at("verdict") == "wrong");
  CHECK(desk.tune(project).status == 1);
  CHECK(desk.table({"trials"}).at(0).at("status") == "wrong_output");
}

TEST_CASE("a solver's version covers the headers that options name, and one that cannot be found makes it opaque") {
  const ScratchFolder folder;
  const fs::path header = folder.path() / "factor.h";
  const std::string options = GENERATE(R"("-isystem", "{}")", R"("--include-path={}")", R"("-include", "{}/factor.h")");
  const bool is_forced = contains(options, "factor.h");
  const Project project{
      .preamble = is_forced ? "#include <cmath>" : "#include \"factor.h\"",
      .keys = fmt::format("options = [{}]", fmt::format(fmt::runtime(options), folder.path().string()))};
  const fs::path manifest = project.write(folder.path());
  CHECK(load_solver(manifest)->is_opaque());
  write_file(header, "#include <vector>\n");
  const auto before = load_solver(manifest);
  CHECK_FALSE(before->is_opaque());
  CHECK(changed_outside_file(*before) == std::nullopt);

  write_file(header, "#include <array>\n");
  CHECK(load_solver(manifest)->content_hash != before->content_hash);
  CHECK(load_solver(before->bundle)->content_hash == before->content_hash);
  CHECK(changed_outside_file(*load_solver(before->bundle)) == header.string());
}

TEST_CASE("a program is measured again each time, so a change in what it uses shows") {
  Desk desk;
  const fs::path package = desk.folder() / "package";
  const fs::path campaign = desk.folder() / "campaign.toml";
  write_file(desk.folder() / "job.toml", fmt::format(R"(
format = 1
id = "Job"
algorithm = "program"
params = [{{ name = "P", values = [1, 2] }}]
primitive = {{ name = "job", fields = ["n"] }}
command = {{ args = ["sed", "-n", "{{P}}p", "{}"] }})",
                                                     package.string()));
  write_file(campaign, "solvers = [\"job.toml\"]\nproblems = [\"job n=1\"]\n");
  write_file(package, "1 ok\n2 ok\n");
  REQUIRE(desk.tune(campaign, {"--allow-commands", "--out", desk.db}).status == 0);
  REQUIRE(desk.run({"release", "create", "v1"}).status == 0);

  write_file(package, "50 ok\n40 ok\n");
  const Result compared =
      desk.run({"compare", campaign, "--against", desk.db, "--backend", "host", "--allow-commands", "--csv"});
  CHECK(compared.status == 1);
  CHECK(std::stod(parse_csv(compared.out).at(0).at("ratio")) > 49);
  const Row rechecked = parse_csv(desk.tune(campaign, {"--allow-commands", "--revalidate", "--csv"}).out).at(0);
  CHECK(rechecked.at("verdict") + " " + rechecked.at("new_config") == "slower 2");
  // The old time is lower, but it says nothing of today's package.
  REQUIRE(desk.run({"release", "create", "v2", "--base", "v1"}).status == 0);
  REQUIRE(desk.run({"export", "--release", "v2", "--out", desk.folder() / "v2"}).status == 0);
  REQUIRE(desk.run({"db", "merge", desk.folder() / "v2", "--out", desk.db}).status == 0);
  CHECK(Desk::records_in(desk.db).at(0).config == "2");

  write_file(package, "3 ok\n7 ok\n");
  CHECK(parse_csv(desk.tune(campaign, {"--allow-commands", "--csv"}).out).at(0).at("config") == "1");
  write_file(package, "9 ok\n7 ok\n");
  CHECK(parse_csv(desk.tune(campaign, {"--allow-commands", "--csv"}).out).at(0).at("config") == "2");
  for (const Row& trial : desk.search_trials()) CHECK(trial.at("reused") == "0");
}

TEST_CASE("a rejection by a worker's limit on memory ends with the limit") {
  Desk desk;
  const fs::path stall = desk.folder() / "stall";
  write_file(stall, "");
  const Project project{.kernel = "(i == 0 && BLOCK == 32 ? touch() : 0) + 2 * x[i]",
                        .preamble = fmt::format(R"(
__device__ volatile char table[BLOCK == 32 ? 128 << 20 : 1];
int exists(const char*, int) asm("access");
__device__ float touch() {{
  if (table[0] != 0) return 0;
  for (unsigned long at = 0; at < sizeof table; at += 4096) table[at] = 1;
  // Until the worker has looked.
  while (exists("{}", 0) == 0) {{}}
  return 0;
}})",
                                                stall.string())};
  const auto status_of_32 = [&] {
    for (const Row& trial : desk.table({"trials"})) {
      if (trial.at("config") == "32") return trial.at("status");
    }
    return std::string{};
  };
  desk.environment.emplace_back("TUNEFARM_EXECUTOR_MEMORY=100MiB");
  const Result limited = desk.tune(project);
  INFO(limited.err);
  REQUIRE(limited.status == 0);
  CHECK(status_of_32() == "over_memory_limit");
  desk.environment.pop_back();
  fs::remove(stall);
  REQUIRE(desk.tune(project).status == 0);
  CHECK(status_of_32() == "ok");
}

}  // namespace tunefarm::test
