/* Faults in the package, in its settings and in the code that it runs. */
#include "agent/diagnosis/rules.h"

const Rule package_rules[] = {
    /* Drivers */
    RULE("driver", DECISIVE,
         "could not load file or assembly|data source name not found|"
         "specified driver could not be loaded|provider*is not registered|"
         "provider*has not been registered"),
    RULE("driver", SPECIFIC,
         "dts_e_oledb_noprovider|dts_e_oledb_excel_not_supported|provider cannot be found|"
         "could not find installable isam|architecture mismatch|"
         "unable to find the requested*data provider|failed to find or load the registered|"
         "cannot create an instance of ole db provider|not supported in the 64-bit|"
         "badimageformat|program with an incorrect format|"
         "oracle client and networking components|requires oracle client|oracle client libraries|"
         "cannot locate a*oracle client|can't open lib|unable to load dll|dllnotfoundexception|"
         "specified module could not be found|com class factory|not a valid win32 application|"
         "single-threaded apartment mode|component is missing, not registered|"
         "not recognized as a valid connection manager type|not properly installed|"
         "no suitable driver|driver*not installed|authentication plugin*cannot be loaded|"
         "could not be upgraded to the newer version|is not compatible with this version|"
         "cannot create a task from xml|task*is not registered|task*is not installed|"
         "component*is not registered|contact information for this|oci environment|oci.dll|"
         "cannot load*driver|driver*not found|driver*could not be loaded|provider*not found|"
         "provider*is not installed|activex component can|could not be instantiated|"
         "anbieter*nicht registriert|provider*registriert|datenquellenname*nicht gefunden|"
         "datei oder assembly|fournisseur*pas inscrit|fournisseur*pas enregistré|"
         "source de données introuvable|fichier ou l'assembly|proveedor*no está registrado|"
         "registrado el proveedor|nombre del origen de datos|archivo o ensamblado|"
         "provedor*não está registrado|provedor*não foi registrado|nome da fonte de dados não|"
         "arquivo ou assembly|provider*non è registrato|nome origine dati non trovato|"
         "file o l'assembly|поставщик*не зарегистрирован|источник данных не найден|"
         "файл или сборку|プロバイダー*登録されていません|既定のドライバー|"
         "ファイルまたはアセンブリ|未注册*访问接口|访问接口*未注册|未在本地计算机上注册|"
         "未发现数据源名称|文件或程序集"),
    RULE("driver", GENERAL,
         "class not registered|klasse nicht registriert|classe non enregistrée|"
         "clase no registrada|classe não registrada|interfaccia non registrata|"
         "класс не зарегистрирован|クラスが登録されていません|没有注册类"),

    /* Configuration */
    RULE("configuration", DECISIVE,
         "failed to lock variable|package*encrypted with a password|unable to load the package|"
         "could not load package|package file*does not exist|blocked access to"),
    RULE("configuration", SPECIFIC,
         "variable cannot be found|variable*cannot be found|variable*was not found|"
         "variable*does not exist|variable*is empty|element cannot be found in a collection|"
         "argument*for option*is not valid|option*is not valid|option*is only valid|"
         "connection manager*is not found|connection manager*does not exist|"
         "could not set*value to|package path referenced an object|"
         "requires*environment reference|environment reference*not|environment variable*not|"
         "cannot find the environment|required parameter*not|parameter*is required|"
         "parameter*does not exist|parameter*has not been set|"
         "cannot access the package or the package does not exist|cannot find the package|"
         "cannot find the project|cannot find the folder|specified package could not be|"
         "package failed to load|failed to remove package protection|"
         "version number in the package|package migration from version|dts_e_productleveltolow|"
         "cannot run on installed|product level is insufficient|you must install*edition|"
         "to run a ssis package outside|keyword not supported|"
         "format of the initialization string|connection string format is not valid|"
         "connectionstring property has not been|invalid connection string|"
         "no valid combination of account|settings must be of the form|"
         "connection string*could not be parsed|connection string*malformed|"
         "connection string is invalid|connection string is not valid|"
         "connection string is missing|connection string missing|"
         "expression*cannot be evaluated|attempt to parse the expression|"
         "result of the expression*cannot be written|create a master key|is not configured for|"
         "msdtc on server|disabled its support for remote|"
         "unable to begin a distributed transaction|failed to start the distributed transaction|"
         "failed to enlist|profile name is not valid|database mail is not enabled|"
         "no recipient is specified|server is not specified|executable is not specified|"
         "no connection manager is specified|no destination table name|command text was not set|"
         "parameter name is unrecognized|invalid number of result bindings|"
         "resultbindings*must be|running scripts is disabled|is not digitally signed|"
         "because the database is read-only|read-only transaction|"
         "set options have incorrect settings|proxy*is disabled|"
         "proxy*is not allowed for subsystem|subsystem could not be loaded|checkpoint file|"
         "specify values for the|environment*does not exist|environment*cannot be found|"
         "parameter*not been provided|invalid uri|parameter*is not valid for|"
         "no value*for parameter|connection string*is empty|connection string*not valid|"
         "is not a valid connection|connection*is not defined|connection*does not exist.|"
         "property*cannot be set|property*is not set|is not set correctly|requires a password|"
         "protection level|digital signature|evaluation period has expired|"
         "not supported in this edition|clr enabled|is turned off|setting*is missing|"
         "configuration*is missing|missing configuration|variable wurde nicht gefunden|"
         "sperren der*variable|verbindungs-manager*nicht gefunden|kennwort verschlüsselt|"
         "variable*est introuvable|verrouiller la variable|"
         "gestionnaire de connexions*introuvable|chiffré avec un mot de passe|"
         "no se encuentra la variable|bloquear*variable|"
         "no se encuentra el administrador de conexiones|cifrado con una contraseña|"
         "variável*não*encontrada|bloquear a variável|gerenciador de conexões*não foi encontrado|"
         "criptografado com uma senha|trovare la variabile|bloccare la variabile|"
         "trovare la gestione connessione|crittografato con una password|переменная*не*найдена|"
         "блокировки переменной|диспетчер соединений*не найден|пакет защищен паролем|"
         "変数*見つかりません|変数*ロック|接続マネージャー*見つかりません|パスワードで暗号化|"
         "找不到*变量|无法锁定变量|找不到连接管理器|已用密码加密"),
    RULE("configuration", GENERAL,
         "variable mapping|property*is not valid|property*is invalid|property*must be|"
         "is not specified|was not specified|is not configured|invalid configuration|"
         "has not been provided|was not provided|has not been specified|has not been set|"
         "must be specified"),
    LINKED_RULE("configuration", LATENT, LOST_PASSWORD,
                "failed to decrypt|key not valid for use in specified state|"
                "entschlüsseln des geschützten|déchiffrer le nœud|descifrar el nodo|"
                "descriptografar o nó|decrittografare il nodo|расшифровать защищенный|"
                "暗号化を解除|无法解密"),
    RULE("configuration", LATENT,
         "connection '*' is not found|cannot load the xml configuration|"
         "configuration file*cannot be found|configuration file name*not valid|"
         "verbindung wurde nicht gefunden|la connexion*est introuvable|"
         "no se encuentra la conexión|encontrar a conexão|trovare la connessione|"
         "соединение*не найдено|接続 *が見つかりません|找不到连接"),
    RULE("configuration", VAGUE,
         "command line parameters are invalid|package could not be loaded|"
         "package could not be found|error loading value|"
         "error occurred while loading the package|"
         "failed to load at least one of the configuration|"
         "one or more variables failed to be locked"),

    /* Scripts and programs */
    RULE("script", SPECIFIC,
         "object reference not set|nullreferenceexception|index was outside the bounds|"
         "index was out of range|sequence contains no|value cannot be null|"
         "script*failed to load|compiling the script|contain compilation errors|"
         "cannot load script|precompiled script|entry point not found|null-valued expression|"
         "cannot index into a null|cannot bind argument|"
         "is not recognized as the name of a cmdlet|not recognized as an internal or external|"
         "modulenotfounderror|no module named|script*compil*error|"
         "invalidoperationexception: collection|given key was not present|nullable object must|"
         "parsererror|parseexception|unexpected token|typeerror|attributeerror|nameerror|"
         "syntaxerror|keyerror|indexerror|script task*runtime error|object required|"
         "subscript out of range|does not exist in the current context|missing a using directive|"
         "objektverweis wurde nicht|référence d'objet n'est pas|referencia a objeto no|"
         "referência de objeto não|riferimento a un oggetto non|ссылка на объект не указывает|"
         "オブジェクト参照が|未将对象引用"),
    /* Libraries throw these for faults of other kinds too, which their words then tell. */
    RULE("script", GENERAL,
         "indexoutofrangeexception|argumentoutofrangeexception|argumentnullexception|"
         "keynotfoundexception"),
    RULE("script", VAGUE,
         "binary code for the script|process exit code was|process exited with return code|"
         "target of an invocation|prozessexitcode*erwartete|code de sortie du processus était|"
         "código de salida del proceso*esperaba|código de saída de processo era|"
         "codice di uscita del processo è stato|код завершения процесса был|プロセス終了コードは|"
         "进程退出代码为|aufrufziel hat|cible d'un appel|destino de la invocación|"
         "destino de uma chamada|destinazione di una chiamata|адресат вызова|"
         "呼び出しのターゲット|调用的目标"),

    /* Real causes of no category, listed so that the errors around them lend them none */
    RULE("other", SPECIFIC,
         "divide by zero|division by zero|incorrect syntax near|syntax error at or near|"
         "error in your sql syntax|subquery returned more than 1|internal query processor error|"
         "invalid length parameter|there is already an object named|"
         "cannot resolve the collation conflict|ambiguous column name|"
         "must declare the scalar variable|logical consistency-based|no rows were returned|"
         "maximum recursion|could not continue scan with nolock|unclosed quotation mark"),
    RULE("other", GENERAL,
         "(500)|internal server error|(400)|transaction count after execute|"
         "has no corresponding begin|(405)|(409)|(415)|(422)"),
    {0},
};
