<?xml version="1.0" encoding="UTF-8"?>
<!-- Queries to files and statements. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="unpackArchive">
    <batch:step id="cursor" next="pages">
      <batch:tasklet>
        <batch:chunk reader="largeOrders" writer="tableAndFile" commit-interval="4">
          <batch:streams>
            <batch:stream ref="largeFile"/>
          </batch:streams>
        </batch:chunk>
      </batch:tasklet>
    </batch:step>
    <batch:step id="pages" next="maps">
      <batch:tasklet>
        <batch:chunk reader="byCustomer" writer="addUp" commit-interval="5"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="maps">
      <batch:tasklet>
        <batch:chunk reader="freeOrders" writer="discount" commit-interval="2"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="largeOrders" class="org.springframework.batch.item.database.JdbcCursorItemReader" scope="step"
      p:dataSource-ref="dataSource" p:rowMapper-ref="orderRows" p:fetchSize="10"
      p:sql="SELECT id, customer, quantity, price FROM archive WHERE quantity &gt;= ? ORDER BY id">
    <property name="preparedStatementSetter">
      <bean class="org.springframework.jdbc.core.ArgumentPreparedStatementSetter">
        <constructor-arg>
          <list>
            <value>#{jobParameters['minimum']}</value>
          </list>
        </constructor-arg>
      </bean>
    </property>
  </bean>

  <bean id="tableAndFile" class="org.springframework.batch.item.support.CompositeItemWriter" p:ignoreItemStream="true">
    <property name="delegates">
      <list>
        <ref bean="insertOrders"/>
        <ref bean="largeFile"/>
      </list>
    </property>
  </bean>

  <bean id="largeFile" class="org.springframework.batch.item.file.FlatFileItemWriter"
      p:resource="file:out/large.csv" p:lineAggregator-ref="orderAsLine"/>

  <bean id="byCustomer" class="org.springframework.batch.item.database.JdbcPagingItemReader"
      p:dataSource-ref="dataSource" p:rowMapper-ref="orderRows" p:pageSize="5">
    <property name="queryProvider">
      <bean class="org.springframework.batch.item.database.support.PostgresPagingQueryProvider"
          p:selectClause="id, customer, quantity, price" p:fromClause="archive">
        <property name="sortKeys">
          <map>
            <entry key="customer" value="ASCENDING"/>
            <entry key="id" value="DESCENDING"/>
          </map>
        </property>
      </bean>
    </property>
  </bean>

  <bean id="addUp" class="org.springframework.batch.item.database.JdbcBatchItemWriter" p:dataSource-ref="dataSource"
      p:sql="UPDATE totals SET quantity = quantity + :quantity WHERE customer = :customer" p:assertUpdates="true">
    <property name="itemSqlParameterSourceProvider">
      <bean class="org.springframework.batch.item.database.BeanPropertyItemSqlParameterSourceProvider"/>
    </property>
  </bean>

  <bean id="freeOrders" class="org.springframework.batch.item.database.JdbcCursorItemReader" p:dataSource-ref="dataSource"
      p:sql="SELECT price / 5 AS rebate, id + 2 AS id FROM archive WHERE quantity = 0">
    <property name="rowMapper">
      <bean class="org.springframework.jdbc.core.ColumnMapRowMapper"/>
    </property>
  </bean>

  <bean id="discount" class="org.springframework.batch.item.database.JdbcBatchItemWriter" p:dataSource-ref="dataSource"
      p:sql="UPDATE orders SET price = price - ? WHERE id = ?" p:assertUpdates="false">
    <property name="itemPreparedStatementSetter">
      <bean class="org.springframework.batch.item.database.support.ColumnMapItemPreparedStatementSetter"/>
    </property>
  </bean>
</beans>
